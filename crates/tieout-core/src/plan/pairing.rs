//! Pairs columns by name, and finds the columns that the user's flags name.

use crate::data::{Column, Dataset};
use crate::names::{self, loose};
use crate::words::{listed, nearest, shell_word};
use crate::{Error, Key, Result, Side, Spec};

pub(super) struct Pairing<'a> {
    datasets: [&'a dyn Dataset; 2],
    columns: [&'a [Column]; 2],
    /// Each compared column's position in a and in b, in a's order.
    pub pairs: Vec<[usize; 2]>,
    /// Positions in `pairs`.
    pub key: Vec<usize>,
    /// Wanted columns that the other side lacks.
    pub unpaired: [Vec<usize>; 2],
}

impl<'a> Pairing<'a> {
    pub(super) fn new(spec: &Spec, datasets: [&'a dyn Dataset; 2]) -> Result<Self> {
        // A dataset such as `[]` has neither rows nor columns, and so lacks none.
        let columns = Side::BOTH.map(|side| match datasets[side.index()].columns() {
            [] => datasets[side.other().index()].columns(),
            columns => columns,
        });
        let unpaired = columns.map(|columns| (0..columns.len()).collect());
        let mut pairing = Self { datasets, columns, pairs: Vec::new(), key: Vec::new(), unpaired };
        for (in_a, in_b) in &spec.map {
            pairing.pair_as_told([in_a, in_b])?;
        }
        if spec.map.is_empty() && columns.iter().any(|columns| columns.iter().all(|column| column.unnamed)) {
            pairing.pair_by_position();
        }
        pairing.pair_by(str::to_owned);
        pairing.pair_by(loose);
        pairing.pairs.sort_unstable();
        if let Some(positions) = &spec.positions {
            (pairing.pairs, pairing.unpaired) = (positions.clone(), Default::default());
        }

        let key_names = match &spec.key {
            Key::Columns(names) => &names[..],
            Key::None | Key::Auto => &[],
        };
        let key = key_names.iter().map(|name| pairing.key_pair(name)).collect::<Result<Vec<_>>>()?;
        pairing.narrow(spec, &key)?;
        for pair in key {
            let position = pairing.pairs.iter().position(|known| *known == pair);
            pairing.key.extend(position.filter(|position| !pairing.key.contains(position)));
        }

        Ok(pairing)
    }

    pub(super) fn columns(&self, pair: usize) -> [&'a Column; 2] {
        [0, 1].map(|side| &self.columns[side][self.pairs[pair][side]])
    }

    /// The compared columns that `name` means, by a's names first; none if it names a column that is left out.
    pub(super) fn find(&self, name: &str, flag: &str) -> Result<Vec<usize>> {
        let named = self.named(name, flag)?;
        let on = |side: usize| {
            (0..self.pairs.len())
                .filter(|&pair| named[side].contains(&self.pairs[pair][side]))
                .collect::<Vec<_>>()
        };
        Ok(Some(on(0)).filter(|pairs| !pairs.is_empty()).unwrap_or_else(|| on(1)))
    }

    pub(super) fn nearest_unpaired(&self, side: Side, name: &str) -> Option<&'a str> {
        nearest(name, self.unpaired[side.index()].iter().map(|&position| self.name(side, position)))
    }

    fn name(&self, side: Side, position: usize) -> &'a str {
        &self.columns[side.index()][position].name
    }

    fn names(&self, side: Side) -> impl Iterator<Item = &'a str> {
        self.columns[side.index()].iter().map(|column| column.name.as_str())
    }

    /// Positions on one side: of the exact name if it is there, else of those equal but for case.
    fn positions_of(&self, side: Side, name: &str) -> Vec<usize> {
        let found = names::matching(name, self.names(side).enumerate(), |(_, known)| known);
        found.into_iter().map(|(position, _)| position).collect()
    }

    fn named(&self, name: &str, flag: &str) -> Result<[Vec<usize>; 2]> {
        let mut named = Side::BOTH.map(|side| self.positions_of(side, name));
        // Where one side has the exact name, the other side's near ones are other columns.
        if Side::BOTH.into_iter().any(|side| self.names(side).any(|known| known == name)) {
            Side::BOTH
                .into_iter()
                .for_each(|side| named[side.index()].retain(|&position| self.name(side, position) == name));
        }
        if named.iter().all(Vec::is_empty) && !self.columns[0].is_empty() {
            let error = Error::usage(format!("{flag} names the column `{name}`, which is on neither side"));
            return Err(error.help(self.hint(name, &Side::BOTH)));
        }
        Ok(named)
    }

    fn hint(&self, name: &str, sides: &[Side]) -> String {
        names::closest(name, sides.iter().flat_map(|&side| self.names(side))).unwrap_or_else(|| {
            format!("the columns of {} are {}", sides[0], listed(self.names(sides[0]), 12))
        })
    }

    fn pair_as_told(&mut self, names: [&str; 2]) -> Result<()> {
        let mut pair = [0; 2];
        for side in Side::BOTH {
            let (name, dataset) = (names[side.index()], self.datasets[side.index()]);
            pair[side.index()] = match self.positions_of(side, name)[..] {
                [position] => position,
                _ if dataset.columns().is_empty() => return Ok(()),
                _ => {
                    let error =
                        Error::usage(format!("--map names `{name}`, which is not one column of {side}"));
                    return Err(error
                        .at(dataset.name())
                        .help(format!("write a's name first; {}", self.hint(name, &[side]))));
                }
            };
            if !self.unpaired[side.index()].contains(&pair[side.index()]) {
                return Err(Error::usage(format!("--map pairs the column `{name}` of {side} twice"))
                    .help("keep one of the two"));
            }
        }
        self.pairs.push(pair);
        for (unpaired, taken) in self.unpaired.iter_mut().zip(pair) {
            unpaired.retain(|&position| position != taken);
        }
        Ok(())
    }

    /// For a side without a header, whose made-up names mean nothing.
    fn pair_by_position(&mut self) {
        let shared = self.columns[0].len().min(self.columns[1].len());
        self.pairs = (0..shared).map(|position| [position; 2]).collect();
        self.unpaired = self.columns.map(|columns| (shared..columns.len()).collect());
    }

    fn pair_by(&mut self, form: fn(&str) -> String) {
        let columns = self.columns;
        self.pairs.extend(names::take_pairs(&mut self.unpaired, |side, &at| form(&columns[side][at].name)));
    }

    fn key_pair(&self, name: &str) -> Result<[usize; 2]> {
        let named = self.named(name, "--key")?;
        let side = if named[0].is_empty() { Side::B } else { Side::A };
        let [position] = named[side.index()][..] else {
            return Err(Error::usage(format!("the key `{name}` does not name exactly one column"))
                .help("spell it as the header does"));
        };
        self.pairs.iter().copied().find(|pair| pair[side.index()] == position).ok_or_else(|| {
            let (name, other) = (self.name(side, position), side.other());
            let map =
                |partner| if side == Side::A { map_flag(name, partner) } else { map_flag(partner, name) };
            let help = match self.nearest_unpaired(other, name) {
                Some(likely) => format!("the closest name is `{likely}`; pair them with {}", map(likely)),
                None => format!(
                    "its columns are {}; if one was renamed, add {}",
                    listed(self.names(other), 12),
                    map("NAME")
                ),
            };
            Error::usage(format!("the key column `{name}` is missing from {other}"))
                .at(self.datasets[other.index()].name())
                .help(help)
        })
    }

    /// Applies `--include` and `--exclude`.
    fn narrow(&mut self, spec: &Spec, key: &[[usize; 2]]) -> Result<()> {
        let all_named = |names: &[String], flag| {
            names.iter().try_fold([Vec::new(), Vec::new()], |[in_a, in_b], name| {
                let [more_a, more_b] = self.named(name, flag)?;
                Ok::<_, Error>([[in_a, more_a].concat(), [in_b, more_b].concat()])
            })
        };
        let (included, excluded) =
            (all_named(&spec.include, "--include")?, all_named(&spec.exclude, "--exclude")?);
        if let Some(pair) = key.iter().find(|&&pair| is_among(pair, &excluded)) {
            let name = self.name(Side::A, pair[0]);
            return Err(Error::usage(format!("`{name}` is both excluded and part of the key"))
                .help("drop it from --exclude or from --key"));
        }
        let include_all = spec.include.is_empty();
        self.pairs.retain(|&pair| {
            key.contains(&pair) || ((include_all || is_among(pair, &included)) && !is_among(pair, &excluded))
        });
        for (side, unpaired) in self.unpaired.iter_mut().enumerate() {
            unpaired.retain(|position| {
                (include_all || included[side].contains(position)) && !excluded[side].contains(position)
            });
        }
        Ok(())
    }

    pub(super) fn check_shared(&self) -> Result<()> {
        if !self.pairs.is_empty() || self.columns[0].is_empty() {
            return Ok(());
        }
        let [a, b] = Side::BOTH.map(|side| listed(self.names(side), 6));
        Err(Error::usage("the two sides have no column in common to compare")
            .found(&format!("a has {a}; b has {b}"))
            .help("pair columns with --map A_NAME=B_NAME, or check --no-header, --header-line, --include and --exclude"))
    }
}

fn is_among(pair: [usize; 2], positions: &[Vec<usize>; 2]) -> bool {
    positions[0].contains(&pair[0]) || positions[1].contains(&pair[1])
}

pub(crate) fn map_flag(in_a: &str, in_b: &str) -> String {
    format!("--map {}", shell_word(&format!("{in_a}={in_b}")))
}
