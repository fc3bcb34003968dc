//! Puts the lines of an event together, from text or from JSON, and checks that they fit.

use mlkit_learner::Header;
use mlkit_learner::bandit::Feedback;
use mlkit_learner::problem::Target;

use crate::{Label, LabelFormat};

/// What a line of an event is.
pub(super) enum Part {
    /// The context, with a slate's cost.
    Shared(Option<f32>),
    /// An action with no label.
    Action,
    /// The action that was chosen.
    Chosen(Feedback),
    /// An action with an id, and perhaps a cost.
    Priced(u32, Option<f32>),
    /// An action with a simple label.
    Target(Target),
    /// An action of this slot of a slate.
    InSlot(u32),
    Slot {
        outcome: Option<Feedback>,
        allowed: Vec<u32>,
    },
}

impl Part {
    /// The action that has this simple label, if any.
    pub(super) fn simple(Header { label, importance, offset, .. }: Header<'_, Label>) -> Self {
        let Some(Label::Number(label)) = label else { return Self::Action };
        Self::Target(Target { label, importance, offset })
    }
}

/// The labels and tags of an event's lines so far.
#[derive(Default)]
pub(super) struct Event {
    lines: u32,
    actions: u32,
    slate_cost: Option<f32>,
    chosen: Option<Feedback>,
    costs: Vec<(u32, Option<f32>)>,
    targets: Vec<Option<Target>>,
    outcomes: Vec<Option<Feedback>>,
    allowed: Vec<[u32; 2]>,
    shape: Vec<u32>,
    /// The first line's tag and, if output needs them, each action's after a line feed.
    tags: Vec<u8>,
}

impl Event {
    pub(super) fn clear(&mut self) {
        (self.lines, self.actions, self.slate_cost, self.chosen) = Default::default();
        self.costs.clear();
        self.targets.clear();
        self.outcomes.clear();
        self.allowed.clear();
        self.shape.clear();
        self.tags.clear();
    }

    #[inline]
    pub(super) fn add(
        &mut self,
        format: LabelFormat,
        part: Part,
        tag: &[u8],
    ) -> Result<(), String> {
        if self.lines == 0 {
            self.tags.extend_from_slice(tag);
        }
        self.lines += 1;
        let (action, slot) = (self.actions, self.outcomes.len() as u32);
        match part {
            Part::Shared(_) if self.lines > 1 => {
                return Err(
                    "a shared line must be the first of its event; put a blank line before it"
                        .into(),
                );
            }
            Part::Shared(cost) => {
                self.slate_cost = cost;
                return Ok(());
            }
            Part::Slot { outcome, allowed } => {
                self.allowed.extend(allowed.iter().map(|&action| [slot, action]));
                self.outcomes.push(outcome);
                return self.check_slot(format, outcome, &allowed);
            }
            _ if slot > 0 => return Err("an action must come before the slots of its event".into()),
            Part::Chosen(logged) => {
                if self.chosen.replace(Feedback { action, ..logged }).is_some() {
                    return Err(
                        "a second action of the event has a cost; end each event with a blank line"
                            .into(),
                    );
                }
            }
            Part::InSlot(slot) => self.allowed.push([slot, action]),
            Part::Priced(id, cost) => self.costs.push((id, cost)),
            Part::Target(target) => self.targets.push(Some(target)),
            Part::Action => match format {
                LabelFormat::CostEvents => self.costs.push((action + 1, None)),
                LabelFormat::SimpleEvents => self.targets.push(None),
                _ => {}
            },
        }
        if matches!(format, LabelFormat::CostEvents | LabelFormat::SimpleEvents) {
            self.tags.push(b'\n');
            self.tags.extend_from_slice(tag);
        }
        self.actions += 1;
        Ok(())
    }

    /// Checks the slot that has just been added.
    fn check_slot(
        &self,
        format: LabelFormat,
        outcome: Option<Feedback>,
        allowed: &[u32],
    ) -> Result<(), String> {
        let (slot, chosen) = (self.outcomes.len() - 1, outcome.map(|logged| logged.action));
        let offered = match format {
            LabelFormat::Slates => {
                self.allowed.iter().filter(|pair| pair[0] as usize == slot).count() as u32
            }
            _ => self.actions,
        };
        let is_taken =
            |action| self.outcomes[..slot].iter().flatten().any(|earlier| earlier.action == action);
        if offered == 0 || slot >= self.actions as usize {
            Err("no action is left for this slot".into())
        } else if let Some(action) = chosen.iter().chain(allowed).find(|&&action| action >= offered)
        {
            Err(format!(
                "the action {action} is not among the {offered} offered, which are counted from 0"
            ))
        } else if format == LabelFormat::Slates {
            let agree = chosen.is_some() == self.slate_cost.is_some();
            agree
                .then_some(())
                .ok_or("a slate needs both its cost and each slot's action, or neither".into())
        } else if let Some(action) = chosen
            .filter(|action| is_taken(*action) || !(allowed.is_empty() || allowed.contains(action)))
        {
            Err(format!("the slot does not allow its action, {action}, or an earlier slot took it"))
        } else {
            Ok(())
        }
    }

    pub(super) fn finish(&mut self, format: LabelFormat) -> Result<Header<'_, Label>, String> {
        if self.actions == 0 {
            return Err("the event has no action".into());
        }
        let label = match format {
            LabelFormat::BanditEvents => self.chosen.map(Label::Logged),
            LabelFormat::SimpleEvents => self
                .targets
                .iter()
                .any(Option::is_some)
                .then(|| Label::Targets(self.targets[..].into())),
            LabelFormat::CostEvents => {
                self.shape.push(self.lines - self.actions);
                Some(Label::Costs(self.costs[..].into()))
            }
            _ => self.finish_slots()?,
        };
        Ok(Header { label, tag: &self.tags, shape: &self.shape, ..Header::default() })
    }

    fn finish_slots(&mut self) -> Result<Option<Label>, String> {
        let slots = self.outcomes.len() as u32;
        self.allowed.sort_unstable();
        self.allowed.dedup();
        if let Some([slot, _]) = self.allowed.last().filter(|pair| pair[0] >= slots) {
            return Err(format!(
                "an action is in slot {slot}, but the {slots} slots are counted from 0"
            ));
        }
        self.shape.push(slots);
        self.shape.extend(self.allowed.as_flattened());
        for logged in self.outcomes.iter_mut().flatten() {
            logged.cost = self.slate_cost.unwrap_or(logged.cost);
        }
        Ok(self
            .outcomes
            .iter()
            .any(Option::is_some)
            .then(|| Label::Outcomes(self.outcomes[..].into())))
    }
}
