//! Moves among a chart's spots by keyboard.

use super::painter::Spot;

/// The spot to which `key` leads from `from`; `None` for any other key.
///
/// Left and right pass every spot: row by row where spots are equally high, as cells and frames are, and else from
/// left to right. Up and down go to the nearest spot on that side.
pub(super) fn walk(spots: &[Spot], from: Option<Spot>, key: &str) -> Option<Spot> {
    let height = spots.first()?.0.height;
    let in_rows = spots.iter().all(|(area, _)| (area.height - height).abs() <= 1.0);
    let place = |(area, id): &Spot| if in_rows { (area.y, area.x, *id) } else { (area.x, area.y, *id) };
    let order = |a: &Spot, b: &Spot| {
        let (a, b) = (place(a), place(b));
        a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)).then(a.2.cmp(&b.2))
    };
    let all = || spots.iter().copied();
    let found = match (key, from) {
        ("Home", _) | ("ArrowLeft" | "ArrowRight" | "ArrowUp" | "ArrowDown", None) => all().min_by(order),
        ("End", _) => all().max_by(order),
        ("ArrowLeft", Some(from)) => all().filter(|spot| order(spot, &from).is_lt()).max_by(order),
        ("ArrowRight", Some(from)) => all().filter(|spot| order(spot, &from).is_gt()).min_by(order),
        ("ArrowUp" | "ArrowDown", Some((from, _))) => {
            let (x, y) = from.middle();
            let ahead = |(area, _): &Spot| (area.middle().1 - y) * if key == "ArrowUp" { -1.0 } else { 1.0 };
            let aside = |(area, _): &Spot| (area.x - x).max(x - area.right()).max(0.0);
            let nearer =
                |a: &Spot, b: &Spot| aside(a).total_cmp(&aside(b)).then(ahead(a).total_cmp(&ahead(b)));
            all().filter(|spot| ahead(spot) >= 1.0).min_by(nearer)
        }
        _ => return None,
    };
    found.or(from)
}
