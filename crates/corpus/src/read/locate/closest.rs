//! The choice between several mentions of a head and a tail.

use std::ops::Range;

/// The indices of the head and the tail that lie closest together, among the pairs that are `allowed`.
/// Spans that lie apart are preferred to those that overlap, and those to the same span twice.
///
/// The tails must be in order. Only the tails next to each head are tried, so `allowed` must not prefer far ones.
pub fn closest(
    heads: &[Range<usize>],
    tails: &[Range<usize>],
    allowed: impl Fn(&Range<usize>, &Range<usize>) -> bool,
) -> Option<(usize, usize)> {
    let tails_around = |offset: usize| {
        let next = tails.partition_point(|tail| tail.start < offset);
        next.saturating_sub(2)..tails.len().min(next + 2)
    };
    let mut best = None;
    for (head_index, head) in heads.iter().enumerate() {
        for tail_index in tails_around(head.start).chain(tails_around(head.end)) {
            let tail = &tails[tail_index];
            // Spans that overlap have no gap.
            let gap = head.start.max(tail.start).checked_sub(head.end.min(tail.end));
            let distance = (head == tail, gap.is_none(), gap);
            if allowed(head, tail) && best.is_none_or(|(least, _)| distance < least) {
                best = Some((distance, (head_index, tail_index)));
            }
        }
    }
    best.map(|(_, indices)| indices)
}
