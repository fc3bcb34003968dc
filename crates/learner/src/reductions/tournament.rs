//! Many classes, by matches between two at a time.

use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use crate::prediction::{Multiclass, Scalar};
use crate::problem::{Classification, Regression};
use crate::{Base, BaseMut, Error, Example, Layer, Reduction, Result};

const MAX_ERRORS: u32 = 63;

/// An error-correcting tournament. It predicts in time logarithmic in the number of classes.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[doc(alias = "ect")]
pub struct Tournament {
    classes: u32,
    errors: u32,
    #[serde(skip)]
    bracket: OnceLock<Bracket>,
}

/// A class or, after the classes, a match.
#[derive(Clone, Copy, Debug, Default)]
struct Node {
    /// How many matches its players have lost before.
    losses: usize,
    players: [usize; 2],
    /// The next match of its loser, and of its winner.
    next: [Option<usize>; 2],
    /// Whether it is the last among players with as many losses.
    is_final: bool,
}

#[derive(Clone, Debug)]
struct Bracket {
    nodes: Vec<Node>,
    finals: Vec<usize>,
}

impl Bracket {
    fn new(classes: usize, lives: usize) -> Self {
        let mut bracket = Self { nodes: vec![Node::default(); classes], finals: Vec::new() };
        let mut waiting = vec![Vec::new(); lives];
        waiting[0].extend(0..classes);
        while waiting.iter().any(|players| !players.is_empty()) {
            waiting = bracket.play_round(&waiting);
        }
        bracket
    }

    /// Pairs off the players that wait with each number of losses.
    fn play_round(&mut self, waiting: &[Vec<usize>]) -> Vec<Vec<usize>> {
        let mut next = vec![Vec::new(); waiting.len() + 1];
        for (losses, players) in waiting.iter().enumerate() {
            let is_final = players.len() == 2 && (losses == 0 || waiting[losses - 1].is_empty());
            let (pairs, bye) = players.as_chunks();
            for &players @ [left, _] in pairs {
                let id = self.nodes.len();
                self.nodes.push(Node { losses, players, is_final, next: [None; 2] });
                for player in players {
                    let source = &mut self.nodes[player];
                    source.next[usize::from(source.losses == losses)] = Some(id);
                }
                if self.nodes[left].is_final {
                    self.nodes[left].next[1] = Some(id);
                }
                self.finals.extend(is_final.then_some(id));
                next[losses + usize::from(is_final)].push(id);
                next[losses + 1].push(id);
            }
            next[losses].extend(bye);
        }
        next.pop();
        next
    }
}

impl Tournament {
    /// Predicts one of `classes` classes, which may lose up to `errors` matches and still win.
    pub fn new(classes: u32, errors: u32) -> Self {
        Self { classes, errors, bracket: OnceLock::new() }
    }

    fn bracket(&self) -> &Bracket {
        self.bracket.get_or_init(|| Bracket::new(self.classes as usize, self.errors as usize + 1))
    }

    /// The rounds in which the winners of the finals meet.
    fn play_offs(&self) -> u32 {
        u32::BITS - self.errors.leading_zeros()
    }

    /// The sub-problem of the play-off whose right side starts with this final.
    fn play_off(&self, right: usize) -> usize {
        (self.classes as usize - 1) * (self.errors as usize + 1) + right - 1
    }

    /// Follows a class through its matches, and notes whether it won each final that it came to.
    fn train_matches(
        &self,
        base: &mut BaseMut<'_, Regression>,
        example: &Example<'_>,
        class: usize,
        wins: &mut Vec<bool>,
    ) -> Result<()> {
        let (nodes, mut score) = (&self.bracket().nodes, Scalar::default());
        let (mut from, mut next, mut label) = (class, nodes[class].next[1], 0.0);
        while let Some(id) = next {
            if !nodes[from].is_final {
                label = if nodes[id].players[0] == from { -1.0 } else { 1.0 };
            }
            let sub = id - self.classes as usize;
            base.learn(example, &label, sub, &mut score)?;
            base.reading().predict(example, sub, &mut score)?;
            let won = score.clipped * label > 0.0;
            (from, next) = (id, nodes[id].next[usize::from(won)]);
            if nodes[id].is_final || (!won && next.is_none()) {
                wins.push(won);
            }
        }
        Ok(())
    }

    /// As in Vowpal Wabbit, the list of results is halved after each play-off.
    fn train_play_offs(
        &self,
        base: &mut BaseMut<'_, Regression>,
        example: &Example<'_>,
        wins: &mut Vec<bool>,
    ) -> Result<()> {
        let mut score = Scalar::default();
        for round in 0..self.play_offs() {
            let mut pair = 0;
            while let Some(&[left, right]) = wins.as_chunks().0.get(pair) {
                wins[pair] = left;
                if left != right {
                    let importance = (1 << (self.play_offs() - round - 1)) as f32;
                    let (label, sub) =
                        (if left { -1.0 } else { 1.0 }, self.play_off((2 * pair + 1) << round));
                    base.learn(&example.with_importance(importance), &label, sub, &mut score)?;
                    base.scratch.notes.importance = Some(importance);
                    wins[pair] = if score.clipped > 0.0 { right } else { left };
                }
                let count = wins.len();
                if count % 2 == 1 {
                    wins[count / 2] = wins[count - 1];
                }
                wins.truncate(count.div_ceil(2));
                pair += 1;
            }
        }
        Ok(())
    }
}

impl Reduction for Tournament {
    const NAME: &'static str = "tournament";

    type Problem = Classification;
    type BaseProblem = Regression;

    fn sub_problems(&self) -> usize {
        self.play_off(self.errors as usize + 1)
    }

    fn check(&self, _: &dyn Layer) -> Result<()> {
        Error::check_setting(self.classes > 1, "classes", self.classes, "at least 2")?;
        Error::check_setting(self.errors <= MAX_ERRORS, "errors", self.errors, "at most 63")
    }

    fn predict(
        &self,
        base: &mut Base<'_, Regression>,
        example: &Example<'_>,
        out: &mut Multiclass,
    ) -> Result<()> {
        let (Bracket { nodes, finals }, mut score) = (self.bracket(), Scalar::default());
        let mut right_wins =
            |sub| base.predict(example, sub, &mut score).map(|()| score.clipped > 0.0);
        let mut best = 0;
        for round in (0..self.play_offs()).rev() {
            let rival = best | 1 << round;
            if rival <= self.errors as usize && right_wins(self.play_off(rival))? {
                best = rival;
            }
        }
        let mut id = finals[best];
        while let Some(sub) = id.checked_sub(self.classes as usize) {
            id = nodes[id].players[usize::from(right_wins(sub)?)];
        }
        out.0 = id as u32;
        Ok(())
    }

    fn learn(
        &mut self,
        base: &mut BaseMut<'_, Regression>,
        example: &Example<'_>,
        &class: &u32,
        out: &mut Multiclass,
    ) -> Result<()> {
        Error::check_class(class, self.classes)?;
        self.predict(&mut base.reading(), example, out)?;
        let mut wins = base.scratch.take::<Vec<bool>>();
        wins.clear();
        self.train_matches(base, example, class as usize, &mut wins)?;
        self.train_play_offs(base, example, &mut wins)?;
        base.scratch.put(wins);
        Ok(())
    }
}
