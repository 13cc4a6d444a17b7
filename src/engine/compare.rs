//! Compares an analysis with a baseline, or two views of itself.

use std::borrow::Cow;

use super::Analysis;
use crate::api::{Error, Format, Options};
use crate::report::compare::{build, layout};
use crate::report::render::{COLUMNS, draw};
use crate::report::rewrite::translated;
use crate::report::{Comparison, Report};
use crate::text::Language;

impl Analysis {
    /// What changed from `baseline` to this analysis, in this one's language. The baseline can be a saved report.
    pub fn compare(&self, baseline: &Report) -> Comparison {
        compared(baseline, &self.report, self.options.language)
    }

    /// The same, with a side that is a saved report named by its own file.
    #[doc(hidden)]
    pub fn compare_with(&self, baseline: &Self) -> Comparison {
        let mut comparison = self.compare(&baseline.report);
        for (side, analysis) in [(&mut comparison.base, baseline), (&mut comparison.new, self)] {
            analysis.saved_as().into_iter().for_each(|path| path.clone_into(&mut side.input));
        }
        comparison
    }

    /// Compares two ranks, steps or captures of this input. The current selection is kept.
    pub fn compare_views(&mut self, base: &Options, new: &Options) -> Result<Comparison, Error> {
        let ((_, baseline), (_, report)) = (self.report_for(base)?, self.report_for(new)?);
        Ok(compared(&baseline, &report, new.language))
    }

    /// A comparison as one document, redacted as this analysis's options say.
    pub fn render_comparison(&self, comparison: &Comparison, format: Format) -> Result<String, Error> {
        self.render_comparison_within(comparison, format, COLUMNS)
    }

    /// The same, with text no wider than `columns`.
    #[doc(hidden)]
    pub fn render_comparison_within(
        &self,
        comparison: &Comparison,
        format: Format,
        columns: usize,
    ) -> Result<String, Error> {
        let comparison = self.exportable_comparison(comparison)?;
        Ok(match format {
            // A comparison has only text keys, so it always serialises.
            Format::Json => serde_json::to_string_pretty(&*comparison).unwrap_or_default() + "\n",
            _ => draw(&layout::document(&comparison), format, comparison.language, columns),
        })
    }

    /// The same as CSV: a row for the step, each part of the waterfall, each operator type, finding and input.
    pub fn comparison_csv(&self, comparison: &Comparison) -> Result<Vec<u8>, Error> {
        Ok(layout::rows(&*self.exportable_comparison(comparison)?))
    }

    fn exportable_comparison<'a>(&self, comparison: &'a Comparison) -> Result<Cow<'a, Comparison>, Error> {
        let lists_hosts = comparison.base.identifiers.is_some() && comparison.new.identifiers.is_some();
        self.redacted(Cow::Borrowed(comparison), lists_hosts, |comparison| &mut comparison.warnings)
    }
}

fn compared(base: &Report, new: &Report, language: Language) -> Comparison {
    Comparison { language, ..translated(build::compare(base, new), language) }
}
