//! Which operators a query asks for. Whatever the table or the detail shows of a row finds it.

use crate::api::OperatorQuery;
use crate::report::OperatorRow;

pub(super) struct Filter<'a> {
    query: &'a OperatorQuery,
    /// Each as it was typed, and as the report would write it if it is a shape.
    words: Vec<[String; 2]>,
}

impl<'a> Filter<'a> {
    pub fn new(query: &'a OperatorQuery) -> Self {
        // The table writes `(×3)` after a shape that repeats.
        let words = query.filter.split_whitespace().filter(|word| !word.starts_with("(×"));
        let spellings = |word: &str| {
            let word = word.to_ascii_lowercase();
            let shape = word.trim_matches(['[', ']', '(', ')', ',', ';']).replace(['x', '×'], ",");
            let is_shape = shape.starts_with(|first: char| first.is_ascii_digit());
            [if is_shape { shape } else { word.clone() }, word]
        };
        Self { query, words: words.map(spellings).collect() }
    }

    pub fn keeps(&self, row: &OperatorRow) -> bool {
        self.query.op_type.as_ref().is_none_or(|op_type| *op_type == row.op_type)
            && self.query.name.as_ref().is_none_or(|name| *name == row.name)
            && (self.words.is_empty() || self.is_found(row))
    }

    fn is_found(&self, row: &OperatorRow) -> bool {
        let category = self.query.category_names.iter().filter(|(category, _)| *category == row.category);
        let optional = [&row.shapes, &row.dtypes, &row.framework_op].into_iter().flatten();
        let texts = [&row.name, &row.op_type, &row.category].into_iter().chain(optional).chain(&row.kernels);
        let texts: Vec<&str> = texts.chain(category.map(|(_, name)| name)).map(String::as_str).collect();
        let text = texts.join("\n").to_ascii_lowercase();
        self.words.iter().all(|spellings| spellings.iter().any(|word| text.contains(word)))
    }
}
