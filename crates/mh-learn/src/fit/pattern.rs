//! Who sends to whom, in terms that hold at every rank count.

use mh_model::Rank;

use super::profile::Edges;

/// A simpler pattern wins unless another fits better by more than this.
const MARGIN: f64 = 0.02;
/// The misfit of a trial in which a step did not occur, though its pattern has edges.
const ABSENT: f64 = 0.25;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pattern {
    /// To neighbours in a grid: along one axis or all, and one way (1 or -1) or both.
    Shift {
        grid: Grid,
        axis: Option<usize>,
        way: Option<i8>,
        is_periodic: bool,
    },
    ToMaster,
    FromMaster,
    Everyone,
}

/// Ranks in a box that is as near to a cube as their number allows. One dimension is a line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grid {
    pub dimensions: usize,
    /// Whether consecutive ranks lie along the longest axis, rather than the shortest.
    pub is_long_first: bool,
}

impl Grid {
    const LINE: Self = Self { dimensions: 1, is_long_first: false };

    /// The ranks along each axis, as MetaPL's `divisor` gives them.
    pub fn extents(self, size: u32) -> Vec<u32> {
        let mut rest = size;
        let mut extents = Vec::from_iter((1..=self.dimensions as u32).rev().map(|axes| {
            let within = (1..=rest).take_while(|&it| u64::from(it).pow(axes) <= rest.into());
            let extent = within.filter(|&it| rest.is_multiple_of(it)).last().unwrap_or(1);
            rest /= extent;
            extent
        }));
        if self.is_long_first {
            extents.reverse();
        }
        extents
    }

    /// The simplest first, unless the program has declared its dimensions.
    fn all(declared: Option<u32>) -> Vec<Self> {
        let boxes = [2, 3].map(|dimensions| {
            [false, true].map(|is_long_first| Self { dimensions, is_long_first })
        });
        let mut grids = [&[Self::LINE], boxes.as_flattened()].concat();
        grids.sort_by_key(|grid| Some(grid.dimensions as u32) != declared);
        grids
    }
}

impl Pattern {
    /// The members of `MPI_COMM_WORLD`.
    pub const WORLD: Self = Self::group(Grid::LINE, 0);

    /// The ranks that differ only along `axis`, each leading to the next.
    const fn group(grid: Grid, axis: usize) -> Self {
        Self::Shift { grid, axis: Some(axis), way: Some(1), is_periodic: true }
    }

    /// What a communicator may be.
    pub fn of_groups(declared: Option<u32>) -> Vec<Self> {
        let boxes = Grid::all(declared).into_iter().filter(|grid| grid.dimensions > 1);
        let groups =
            boxes.flat_map(|grid| (0..grid.dimensions).map(move |axis| Self::group(grid, axis)));
        [Self::WORLD].into_iter().chain(groups).collect()
    }

    /// What messages may follow.
    pub fn of_messages(declared: Option<u32>) -> Vec<Self> {
        let mut patterns = Vec::new();
        for grid in Grid::all(declared) {
            let single = (0..grid.dimensions).filter(|_| grid.dimensions > 1).map(Some);
            for axis in [None].into_iter().chain(single) {
                for (way, is_periodic) in [None, Some(1), Some(-1)]
                    .into_iter()
                    .flat_map(|way| [(way, true), (way, false)])
                {
                    patterns.push(Self::Shift { grid, axis, way, is_periodic });
                }
            }
        }
        patterns.extend([Self::ToMaster, Self::FromMaster, Self::Everyone]);
        patterns
    }

    /// Whether each rank may wait for its message before it sends its own.
    pub fn is_chain(self) -> bool {
        matches!(self, Self::Shift { way: Some(_), is_periodic: false, .. })
    }

    /// Whether the two run along different axes of one grid, as the halves of a wavefront do.
    pub fn crosses(self, other: Self) -> bool {
        matches!(
            (self, other),
            (Self::Shift { grid: a, axis: Some(x), .. }, Self::Shift { grid: b, axis: Some(y), .. })
                if a == b && x != y
        )
    }

    /// The messages of one round, each with the share of a cube's face that it would carry if the
    /// grid divided a cube.
    pub fn edges(self, size: u32) -> Vec<((Rank, Rank), f64)> {
        let pairs = (0..size).flat_map(|from| (0..size).map(move |to| (from, to)));
        let pairs = pairs.filter(|(from, to)| from != to).map(|edge| (edge, 1.0));
        let (grid, axis, way, is_periodic) = match self {
            Self::Shift { grid, axis, way, is_periodic } => (grid, axis, way, is_periodic),
            Self::ToMaster => return (1..size).map(|rank| ((rank, 0), 1.0)).collect(),
            Self::FromMaster => return (1..size).map(|rank| ((0, rank), 1.0)).collect(),
            Self::Everyone => return pairs.collect(),
        };
        let (mut edges, mut stride) = (Vec::new(), 1);
        for (index, extent) in grid.extents(size).into_iter().map(i64::from).enumerate() {
            let is_used = extent > 1 && axis.is_none_or(|axis| axis == index);
            for step in [1, -1].into_iter().filter(|&it| is_used && way.is_none_or(|way| way == it))
            {
                for rank in 0..i64::from(size) {
                    let place = rank / stride % extent;
                    let next = place + i64::from(step);
                    if is_periodic || (0..extent).contains(&next) {
                        let to = rank + stride * (next.rem_euclid(extent) - place);
                        edges.push(((rank as Rank, to as Rank), extent as f64 / f64::from(size)));
                    }
                }
            }
            stride *= extent;
        }
        edges
    }

    /// The one of `patterns` that best explains the edges seen at each rank count, with the share
    /// of the messages that it sends elsewhere.
    pub fn best(patterns: &[Self], seen: &[(u32, &Edges)]) -> (Self, f64) {
        let mut best = (patterns[0], f64::INFINITY);
        for &pattern in patterns {
            let misfits = seen.iter().map(|&(size, edges)| pattern.misfit(size, edges));
            let misfit = misfits.sum::<f64>() / seen.len().max(1) as f64;
            if misfit < best.1 - MARGIN {
                best = (pattern, misfit);
            }
        }
        best
    }

    fn misfit(self, size: u32, seen: &Edges) -> f64 {
        let (edges, total) = (self.edges(size), seen.values().sum::<f64>());
        if seen.is_empty() {
            return if edges.is_empty() { 0.0 } else { ABSENT };
        }
        let mut shares = Edges::default();
        edges
            .iter()
            .for_each(|(edge, _)| *shares.entry(*edge).or_default() += 1.0 / edges.len() as f64);
        let excess =
            |(edge, count): (_, &f64)| (count / total - shares.get(edge).unwrap_or(&0.0)).max(0.0);
        seen.iter().map(excess).sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn grids_are_as_square_as_they_can_be() {
        let extents = |dimensions, size| Grid { dimensions, is_long_first: false }.extents(size);
        assert_eq!(
            [extents(1, 7), extents(2, 7), extents(2, 12)],
            [vec![7], vec![1, 7], vec![3, 4]]
        );
        assert_eq!([4, 8, 24].map(|size| extents(3, size)), [[1, 2, 2], [2, 2, 2], [2, 3, 4]]);
    }

    #[test]
    fn every_pattern_is_told_from_its_own_edges() {
        let patterns = Pattern::of_messages(None);
        for &pattern in &patterns {
            let seen = [6, 12, 60].map(|size| {
                let mut seen = Edges::default();
                pattern
                    .edges(size)
                    .into_iter()
                    .for_each(|(edge, _)| *seen.entry(edge).or_default() += 5.0);
                (size, seen)
            });
            let (found, misfit) =
                Pattern::best(&patterns, &seen.each_ref().map(|it| (it.0, &it.1)));
            assert!(found == pattern && misfit < 1e-9, "{found:?} for {pattern:?}");
        }
    }
}
