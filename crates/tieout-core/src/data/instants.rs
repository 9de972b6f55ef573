//! Where a nested type holds dates and times. Only there is a string read as an instant.

use arrow_schema::DataType;

/// The places, each as the steps that lead to it.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Instants(Vec<Vec<Step>>);

/// A struct's member by its name, or `None` for every item of a list or value of a map.
type Step = Option<String>;

impl Instants {
    /// Of a type that is itself a date or a time.
    pub fn here() -> Self {
        Self(vec![Vec::new()])
    }

    /// Of a list or a map of this type.
    pub fn in_each(self) -> Self {
        self.below(&None)
    }

    /// Of a struct that has this type as a member.
    pub fn in_member(self, name: &str) -> Self {
        self.below(&Some(name.to_owned()))
    }

    fn below(mut self, step: &Step) -> Self {
        self.0.iter_mut().for_each(|path| path.insert(0, step.clone()));
        self
    }

    /// `is_one` is asked about each leaf, depth first, in case it is an instant though its type does not say so.
    pub fn of_arrow(data_type: &DataType, is_one: &mut dyn FnMut() -> bool) -> Self {
        use DataType::*;
        let mut within = |data_type: &DataType| Self::of_arrow(data_type, is_one);
        match data_type {
            List(item) | LargeList(item) | ListView(item) | LargeListView(item) | FixedSizeList(item, _) => {
                within(item.data_type()).in_each()
            }
            Struct(fields) => {
                fields.iter().map(|field| within(field.data_type()).in_member(field.name())).collect()
            }
            Map(entry, _) => match entry.data_type() {
                Struct(pair) if pair.len() == 2 => {
                    within(pair[0].data_type());
                    within(pair[1].data_type()).in_each()
                }
                _ => Self::default(),
            },
            Union(members, _) => members.iter().map(|(_, member)| within(member.data_type())).collect(),
            Dictionary(_, values) => within(values),
            RunEndEncoded(_, values) => within(values.data_type()),
            leaf => (is_one() || matches!(leaf, Date32 | Date64 | Timestamp(..)))
                .then(Self::here)
                .into_iter()
                .collect(),
        }
    }

    pub(crate) fn places(&self) -> Places<'_> {
        Places(self.0.iter().map(Vec::as_slice).collect())
    }
}

/// The places of all of them.
impl FromIterator<Self> for Instants {
    fn from_iter<T: IntoIterator<Item = Self>>(all: T) -> Self {
        let mut paths: Vec<_> = all.into_iter().flat_map(|instants| instants.0).collect();
        paths.sort();
        paths.dedup();
        Self(paths)
    }
}

/// What is left of the paths, some way into a value.
pub(crate) struct Places<'a>(Vec<&'a [Step]>);

impl Places<'_> {
    pub(crate) fn is_here(&self) -> bool {
        self.0.iter().any(|path| path.is_empty())
    }

    /// One step on: into the member of this name, or without one into a list's items.
    pub(crate) fn inside(&self, name: Option<&str>) -> Self {
        let rests = self.0.iter().filter_map(|path| path.split_first());
        Self(
            rests
                .filter(|(step, _)| step.is_none() || step.as_deref() == name)
                .map(|(_, rest)| rest)
                .collect(),
        )
    }
}
