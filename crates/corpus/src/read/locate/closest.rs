//! The choice between several mentions of a head and a tail.

use std::ops::Range;

/// The indices of the head and the tail that lie closest together, among the pairs that `fit`.
/// Spans that lie apart come before those that overlap, and those before one span twice.
///
/// The tails must be in order. Only each head's neighbours are tried, so `fit` must favour near pairs.
pub fn closest(
    heads: &[Range<usize>],
    tails: &[Range<usize>],
    fit: impl Fn(&Range<usize>, &Range<usize>) -> bool,
) -> Option<(usize, usize)> {
    let neighbours = |(index, head): (usize, &Range<usize>)| {
        let around = |offset: usize| {
            let next = tails.partition_point(|tail| tail.start < offset);
            next.saturating_sub(2)..tails.len().min(next + 2)
        };
        around(head.start).chain(around(head.end)).map(move |tail| (index, tail))
    };
    let pairs = heads.iter().enumerate().flat_map(neighbours).filter(|&(head, tail)| fit(&heads[head], &tails[tail]));
    pairs.min_by_key(|&(head, tail)| {
        let (head, tail) = (&heads[head], &tails[tail]);
        let gap = head.start.max(tail.start).checked_sub(head.end.min(tail.end));
        (head == tail, gap.is_none(), gap)
    })
}
