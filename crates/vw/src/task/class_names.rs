//! What the data calls the learner's classes.

use crate::report::{Log, write_whole};
use crate::{Indexing, Settings, Task};

pub(super) struct ClassNames {
    classes: u32,
    indexing: Option<Indexing>,
    may_guess: bool,
    names: Vec<String>,
}

impl ClassNames {
    /// Unless it `may_guess`, the class 0 does not show that classes are counted from 0.
    pub(super) fn new(
        Settings { task, text, class_weights, .. }: &Settings,
        may_guess: bool,
    ) -> Self {
        let may_guess = may_guess && { *task }.indexing_mut().is_some() && class_weights.is_empty();
        let (classes, names) = (task.classes().unwrap_or(1), text.named_labels.clone());
        Self { classes, indexing: task.indexing(), may_guess, names }
    }

    #[inline]
    pub(super) fn first(&self) -> u32 {
        self.indexing.unwrap_or(Indexing::One) as u32
    }

    /// Sees a class of the data. Gives whether it is the one to show that they run from 0.
    #[inline]
    pub(super) fn meet(&mut self, class: u32, log: &mut Log<'_>) -> bool {
        let shifts = self.indexing.is_none() && self.may_guess && class == 0;
        if shifts {
            log.warn(
                "classes are counted from 0 from here on; --indexing 0 says so from the start",
            );
            self.indexing = Some(Indexing::Zero);
        } else if self.indexing.is_none() && class == self.classes {
            self.indexing = Some(Indexing::One);
        }
        shifts
    }

    /// The learner's class for one of the data's.
    #[inline]
    pub(super) fn read(&self, class: u32) -> Result<u32, String> {
        let (first, last) = (self.first(), self.classes - 1 + self.first());
        class.checked_sub(first).filter(|_| class <= last).ok_or_else(|| {
            format!("the class {class} is not from {first} to {last}; check the number of classes, and --indexing")
        })
    }

    /// Writes one of the learner's classes as the data has it.
    #[inline]
    pub(super) fn write(&self, class: u32, out: &mut Vec<u8>) {
        match self.names.get(class as usize) {
            Some(name) => out.extend_from_slice(name.as_bytes()),
            None => write_whole(class + self.first(), out),
        }
    }

    pub(super) fn settle(&self, task: &mut Task) {
        task.indexing_mut().into_iter().for_each(|indexing| *indexing = self.indexing);
    }
}
