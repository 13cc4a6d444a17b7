//! Fills the placeholders of a message template.

use std::collections::BTreeMap;

use super::{Language, Value};

/// Replaces `{name}` and `{name|one|many}`; `None` if an argument is missing. Other braces stay as they are.
pub fn fill_template(template: &str, args: &BTreeMap<String, Value>, language: Language) -> Option<String> {
    let mut filled = String::with_capacity(template.len());
    let mut rest = template;
    while let Some((before, after)) = rest.split_once('{') {
        append(&mut filled, before);
        let Some((name, choices, after)) = placeholder(after) else {
            filled.push('{');
            rest = after;
            continue;
        };
        let value = args.get(name)?;
        match choices {
            Some((one, many)) => filled.push_str(if value.is_singular() { one } else { many }),
            None => append(&mut filled, &value.format(language)),
        }
        rest = after;
    }
    append(&mut filled, rest);
    Some(filled)
}

/// Chinese sets a space beside a placeholder for a figure or a Latin word, and none between its own characters.
fn append(filled: &mut String, piece: &str) {
    let is_han = |character: char| ('\u{4e00}'..='\u{9fff}').contains(&character);
    let (head, tail) = (filled.trim_end_matches(' '), piece.trim_start_matches(' '));
    let joins = head.ends_with(is_han) && tail.starts_with(is_han);
    filled.truncate(if joins { head.len() } else { filled.len() });
    filled.push_str(if joins { tail } else { piece });
}

type Choices<'a> = Option<(&'a str, &'a str)>;

fn placeholder(after_brace: &str) -> Option<(&str, Choices<'_>, &str)> {
    let (inside, rest) = after_brace.split_once('}')?;
    let (name, choices) =
        inside.split_once('|').map_or((inside, None), |(name, or)| (name, or.split_once('|')));
    let is_name = !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    is_name.then_some((name, choices, rest))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fill(template: &str, value: Value) -> Option<String> {
        fill_template(template, &BTreeMap::from([("n".to_owned(), value)]), Language::En)
    }

    #[test]
    fn picks_the_plural_by_count_or_list_length() {
        assert_eq!(fill("{n} {n|op|ops}", Value::Count(1)).unwrap(), "1 op");
        assert_eq!(fill("{n|rank|ranks} {n}", Value::Ranks(vec![2, 3])).unwrap(), "ranks 2, 3");
    }

    #[test]
    fn no_space_is_left_between_chinese_characters() {
        assert_eq!(fill("将 {n} 融合", Value::Word("Add 等".into())).unwrap(), "将 Add 等融合");
        assert_eq!(fill("将 {n} 融合", Value::Word("该 op".into())).unwrap(), "将该 op 融合");
    }

    #[test]
    fn braces_in_an_argument_are_not_placeholders() {
        assert_eq!(fill("{ {n} }", Value::Name("{n}".into())).unwrap(), "{ {n} }");
    }

    #[test]
    fn a_missing_argument_gives_nothing() {
        assert_eq!(fill("{other}", Value::Count(1)), None);
    }
}
