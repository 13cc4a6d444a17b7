//! The Python literals that TraceLens writes into cells.

/// The literal as JSON: tuples become arrays, `np.float64(1.5)` becomes `1.5`, and strings get double quotes.
pub(super) fn as_json(literal: &str) -> String {
    let mut json = String::with_capacity(literal.len());
    let mut quote = None;
    // For each open parenthesis, whether it is a call's.
    let mut calls = Vec::new();
    let mut letters = literal.chars();
    while let Some(letter) = letters.next() {
        match (quote, letter) {
            (Some(_), '\\') => match letters.next() {
                Some(escaped @ ('\\' | '"' | 'n' | 't')) => json.extend(['\\', escaped]),
                escaped => json.extend(escaped),
            },
            (Some(open), _) if letter == open => {
                quote = None;
                json.push('"');
            }
            (Some(_), '"') => json.push_str("\\\""),
            (None, '\'' | '"') => {
                quote = Some(letter);
                json.push('"');
            }
            (None, '(') => {
                let before = json.trim_end_matches(|c: char| c.is_ascii_alphanumeric() || c == '.').len();
                calls.push(before < json.len());
                if before < json.len() { json.truncate(before) } else { json.push('[') }
            }
            (None, ')') if calls.pop() == Some(true) => {}
            (None, ')') => json.push(']'),
            _ => json.push(letter),
        }
    }
    json
}

#[cfg(test)]
mod tests {
    use super::as_json;

    #[test]
    fn tuples_calls_and_quotes_become_json() {
        assert_eq!(as_json("((2, 3), (4,), ())"), "[[2, 3], [4,], []]");
        assert_eq!(
            as_json(r#"[{'name': 'f(a, "b")', 'us': np.float64(1.5)}]"#),
            r#"[{"name": "f(a, \"b\")", "us": 1.5}]"#
        );
    }
}
