//! Several datasets, one after another, as one.

use super::{Column, Dataset, Facts, Parts};
use crate::Result;

pub struct Chain<'a> {
    name: String,
    columns: Vec<Column>,
    /// Each dataset, and where it has each of the columns.
    links: Vec<(&'a dyn Dataset, Vec<usize>)>,
}

impl<'a> Chain<'a> {
    /// The columns take their names from the first dataset.
    pub fn new(links: Vec<(&'a dyn Dataset, Vec<usize>)>) -> Self {
        let mut columns = Vec::<Column>::new();
        for (dataset, positions) in &links {
            for (column, own) in
                positions.iter().filter_map(|&position| dataset.columns().get(position)).enumerate()
            {
                match columns.get_mut(column) {
                    Some(column) => column.absorb(own),
                    None => columns.push(own.clone()),
                }
            }
        }
        let name = links.iter().map(|(dataset, _)| dataset.name()).collect::<Vec<_>>().join(" + ");
        Self { name, columns, links }
    }

    /// Each dataset, with its positions of these columns. One with no columns has no rows.
    fn wanting<'s>(
        &'s self,
        columns: &'s [usize],
    ) -> impl Iterator<Item = (&'a dyn Dataset, Vec<usize>)> + 's {
        let links = self.links.iter().filter(|(dataset, _)| !dataset.columns().is_empty());
        links
            .map(|(dataset, positions)| (*dataset, columns.iter().map(|&column| positions[column]).collect()))
    }
}

impl Dataset for Chain<'_> {
    fn name(&self) -> &str {
        &self.name
    }

    fn columns(&self) -> &[Column] {
        &self.columns
    }

    fn expect(&self, columns: &[usize]) {
        self.wanting(columns).for_each(|(dataset, positions)| dataset.expect(&positions));
    }

    fn scan(&self, columns: &[usize]) -> Result<Parts<'_>> {
        let scans = self
            .wanting(columns)
            .map(|(dataset, positions)| super::guarded_parts(dataset as &dyn Dataset, &positions));
        Ok(Box::new(scans.collect::<Result<Vec<Parts<'_>>>>()?.into_iter().flatten()))
    }

    fn weight(&self) -> u64 {
        self.links
            .iter()
            .map(|(dataset, _)| Some(dataset.weight()).filter(|&weight| weight > 0))
            .sum::<Option<_>>()
            .unwrap_or(0)
    }

    fn facts(&self) -> Facts {
        let mut all = Facts::default();
        for facts in self.links.iter().map(|(dataset, _)| dataset.facts()) {
            all.findings.extend(facts.findings);
            all.blank_rows += facts.blank_rows;
            all.titles.absorb(facts.titles);
        }
        all
    }

    fn check_unchanged(&self) -> Result<()> {
        self.links.iter().try_for_each(|(dataset, _)| dataset.check_unchanged())
    }
}
