//! Solves a penalised linear model to its optimum, by whole passes over a stream of examples.
//!
//! Where the online update takes each example once and moves on, a [`Solver`] sums the gradient of
//! them all before it takes a step. Its memory follows the weights, and not the examples.
//!
//! Features come in [`Term`]s. Within a term they may nest, as coarse and fine bins do: a feature's
//! weight is then that of its parent plus a deviation, and only deviations are penalised. Each level
//! of each term has its own penalty, which [`Solver::adapt`] estimates from the examples.
//!
//! ```
//! use mlkit_learner::batch::{Objective, Row, Solver, Term};
//!
//! // Feature 0 holds features 1 and 2, but no example has feature 2.
//! let term = Term::one_of(vec![None, Some(0), Some(0), None], 1.0);
//! let row = |indices, label| Row { indices, values: &[1.0], label, importance: 100.0 };
//! let rows = vec![row(&[1], 1.0), row(&[3], -1.0)];
//!
//! let mut solver = Solver::new(Objective::Squared, vec![term])?;
//! solver.solve(&rows, 20)?;
//!
//! let mut score = [0.0];
//! solver.score(&[2], &[1.0], &mut score);
//! assert!(score[0] > 0.25, "it takes after its neighbour");
//! # Ok::<(), mlkit_learner::Error>(())
//! ```

mod history;
mod objective;
mod pass;
mod solver;
mod term;
mod tree;

pub use self::objective::Objective;
pub use self::pass::{Examples, Row};
pub use self::solver::Solver;
pub use self::term::Term;
