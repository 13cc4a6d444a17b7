//! What a row of the tree is called, and which rows are repeats of each other.

use std::borrow::Cow;

use crate::analysis::operators::Author;
use crate::finding::ModuleKind;
use crate::text::{Text, Value, text};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Label<'a> {
    pub kind: ModuleKind,
    pub name: &'a str,
    /// A layer's number.
    pub number: Option<u32>,
}

/// A part of a layer, or of the step around the layers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Part {
    Attention,
    Mlp,
    Moe,
    Norm,
    Communication,
    Input,
    Output,
    Update,
    Optimizer,
    /// Nodes of the backward pass that have no forward operator.
    Backward,
    Copies,
    Host,
}

impl Part {
    pub fn label(self) -> Label<'static> {
        let name = match self {
            Self::Attention => "attention",
            Self::Mlp => "mlp",
            Self::Moe => "moe",
            Self::Norm => "norm",
            Self::Communication => "communication",
            Self::Input => "input",
            Self::Output => "output",
            Self::Update => "update",
            Self::Optimizer => "optimizer",
            Self::Backward => "backward",
            Self::Copies => "copies",
            Self::Host => "host",
        };
        Label::new(ModuleKind::Part, name)
    }
}

impl<'a> Label<'a> {
    pub fn new(kind: ModuleKind, name: &'a str) -> Self {
        Self { kind, name, number: None }
    }

    pub fn layer(number: u32) -> Self {
        Self { number: Some(number), ..Self::new(ModuleKind::Layer, "layer") }
    }

    pub fn frame(frame: &'a str) -> Self {
        let is_own = Author::of(frame) == Author::User;
        Self::new(if is_own { ModuleKind::UserFrame } else { ModuleKind::LibraryFrame }, frame)
    }

    pub fn is_frame(&self) -> bool {
        matches!(self.kind, ModuleKind::UserFrame | ModuleKind::LibraryFrame)
    }

    pub fn is_frameworks(&self) -> bool {
        self.kind == ModuleKind::LibraryFrame && Author::of(self.name) == Author::Framework
    }

    /// What its repeats have in common: a module's class, or a range's name without its numbers.
    pub fn family(&self) -> Cow<'a, str> {
        let is_digit = |letter: char| letter.is_ascii_digit();
        match self.kind {
            ModuleKind::Module => {
                self.name.trim_end_matches(is_digit).strip_suffix('_').unwrap_or(self.name).into()
            }
            ModuleKind::Range if self.name.contains(is_digit) => {
                let mut letters: Vec<char> = self.name.chars().collect();
                letters.dedup_by(|one, before| is_digit(*one) && is_digit(*before));
                letters.into_iter().map(|letter| if is_digit(letter) { '#' } else { letter }).collect()
            }
            _ => self.name.into(),
        }
    }

    /// With a layer's number.
    pub fn full_name(&self) -> Cow<'a, str> {
        self.number.map_or(self.name.into(), |number| format!("{}_{number}", self.name).into())
    }

    /// For the rows that are named in our own words.
    pub fn wording(&self) -> Option<Text> {
        match (self.kind, self.number) {
            (ModuleKind::Layer, Some(number)) => {
                Some(text!("model.nth-layer", number = Value::Id(number.into())))
            }
            (ModuleKind::Layer, None) => Some(text!("model.layer")),
            (ModuleKind::Part, _) => Some(text!(format!("model.part.{}", self.name))),
            (ModuleKind::Category, _) => Some(text!(format!("computation.category.{}", self.name))),
            _ => None,
        }
    }

    /// As `layers.3` and `DecoderBlock 7` do.
    pub fn names_a_layer(&self) -> bool {
        let name = self.name.to_ascii_lowercase();
        ["layer", "block", "encoder", "decoder"].iter().any(|word| name.contains(word))
    }

    /// A range that only says which pass runs, as `## forward ##` and `backward_step` do.
    pub fn names_a_pass(&self) -> bool {
        const PASSES: [&str; 4] = ["forward", "backward", "fwd", "bwd"];
        const FILLERS: [&str; 9] =
            ["step", "pass", "compute", "model", "loss", "micro", "batch", "microbatch", "train"];
        let words = self.name.split(|letter: char| !letter.is_alphabetic()).filter(|word| !word.is_empty());
        let is_in = |list: &[&str], word: &str| list.iter().any(|known| known.eq_ignore_ascii_case(word));
        self.kind == ModuleKind::Range
            && words.clone().any(|word| is_in(&PASSES, word))
            && words
                .clone()
                .all(|word| is_in(&PASSES, word) || is_in(&FILLERS, word) || word.ends_with("DataParallel"))
    }
}
