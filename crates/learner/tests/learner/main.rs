//! The tests of `mlkit-learner`, through its public interface.

mod recorded;
