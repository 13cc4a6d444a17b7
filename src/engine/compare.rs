//! Compares an analysis with a baseline, or two views of itself.

use super::Analysis;
use crate::api::{Error, Format, Options};
use crate::report::compare::{build, layout};
use crate::report::render::draw;
use crate::report::rewrite::translated;
use crate::report::{Comparison, Report};

impl Analysis {
    /// What changed from `baseline` to this analysis, in this one's language. The baseline can be a saved report.
    pub fn compare(&self, baseline: &Report) -> Comparison {
        let language = self.options.language;
        Comparison { language, ..translated(build::compare(baseline, &self.report), language) }
    }

    /// Compares two ranks, steps or captures of this input. The current selection is kept.
    pub fn compare_views(&mut self, base: &Options, new: &Options) -> Result<Comparison, Error> {
        let current = self.options.clone();
        let mut visit = || {
            let baseline = self.select(base)?.clone();
            self.select(new)?;
            Ok(self.compare(&baseline))
        };
        let comparison = visit();
        self.select(&current)?;
        comparison
    }

    /// A comparison as one document, redacted as this analysis's options say.
    pub fn render_comparison(&self, comparison: &Comparison, format: Format) -> Result<String, Error> {
        let comparison = self.redacted(comparison)?;
        Ok(match format {
            // A comparison has only text keys, so it always serialises.
            Format::Json => serde_json::to_string_pretty(&*comparison).unwrap_or_default() + "\n",
            _ => draw(&layout::document(&comparison), format, comparison.language),
        })
    }

    /// The same as CSV: a row for the step, each part of the waterfall, each operator type and each finding.
    pub fn comparison_csv(&self, comparison: &Comparison) -> Result<Vec<u8>, Error> {
        Ok(layout::rows(&*self.redacted(comparison)?))
    }
}
