//! Decides what each side of a comparison shows.

use super::run::Run;
use crate::api::requests::Sides;
use crate::api::{Error, Options};
use crate::engine::Analysis;
use crate::report::{Comparison, Coverage};
use crate::text::text;

pub(super) fn compare(
    open: &mut Run,
    other: Option<&mut Run>,
    sides: Sides,
    options: &Options,
) -> Result<Comparison, Error> {
    // A step time is of one side only, and the gains of both must rest on the same basis.
    let options = &Options { step_time_us: None, ..options.clone() };
    let open = open.select(options)?;
    let both = |first, second, view: &dyn Fn(u32) -> Options| (view(first), view(second));
    let (base, new) = match sides {
        Sides::Ranks(a, b) => both(a, b, &|rank| Options { rank: Some(rank), ..options.clone() }),
        Sides::Steps(a, b) => both(a, b, &|step| Options { step: Some(step), ..options.all_steps() }),
        Sides::Captures(a, b) => {
            both(a, b, &|index| Options { capture: Some(index as usize), ..options.unselected() })
        }
        Sides::OtherThenOpen | Sides::OpenThenOther => {
            let other = other.ok_or_else(|| text!("session.no-other-run"))?;
            let other = like_for_like(other, &open.report().coverage, options)?;
            return Ok(match sides {
                Sides::OtherThenOpen => open.compare_with(other),
                _ => other.compare_with(open),
            });
        }
    };
    open.compare_views(&base, &new)
}

/// The other run takes the chosen rank, phase or range if it has them, and the chosen peaks if it ran on the same device.
fn like_for_like<'a>(other: &'a mut Run, open: &Coverage, options: &Options) -> Result<&'a Analysis, Error> {
    let plain = options.wording();
    let theirs = &other.any_report(&plain)?.coverage;
    let is_same_device = (theirs.platform, &theirs.device) == (open.platform, &open.device);
    let mut alike = if is_same_device { options.unselected() } else { plain.clone() };
    alike.rank = options.rank.filter(|rank| theirs.ranks.contains(rank));
    let part = Options { phase: options.phase.clone(), range: options.range.clone(), ..alike.clone() };
    // A saved report takes none of them.
    let options = [part, alike].into_iter().find(|options| other.select(options).is_ok()).unwrap_or(plain);
    Ok(other.select(&options)?)
}
