//! Two kinds of run side by side, seed for seed.

use std::rc::Rc;

use relscope_site::Track;
use relscope_stats::renumbering;

use super::{film::Cast, frame::Frame};

/// A smaller difference between two averages is called none.
const TINY: f64 = 0.005;

/// One run of a comparison.
pub struct Side {
    pub frames: Vec<Frame>,
    pub accuracy: Vec<f32>,
    pub failure: Option<String>,
}

/// The usual run and its variant, from one seed.
pub struct Pair {
    pub seed: u32,
    /// Its own, since the seed may choose the pool and the test set.
    pub cast: Rc<Cast>,
    pub sides: [Side; 2],
}

pub struct Comparison {
    /// That of the pair that began last.
    pub cast: Rc<Cast>,
    /// An index into the variants.
    pub variant: usize,
    pub live: bool,
    pub pairs: Vec<Pair>,
}

impl Side {
    /// It takes over the colours and the orientation of the run `beside` it.
    fn new(
        Track { mut labellings, mut names, accuracy, failure, .. }: Track,
        cast: &Cast,
        beside: Option<&Frame>,
    ) -> Self {
        if let Some((first, other)) = labellings.first().zip(beside) {
            let all = labellings.iter().flat_map(|labelling| &labelling.clusters);
            let k = all.max().map_or(0, |last| last + 1).max(other.members.len());
            let numbers = renumbering(&first.clusters, k, &other.labelling.clusters);
            labellings
                .iter_mut()
                .flat_map(|labelling| &mut labelling.clusters)
                .for_each(|cluster| *cluster = numbers[*cluster]);
            let name = |number| numbers.iter().position(|&new| new == number).and_then(|old| names.get(old)).cloned();
            names = (0..k).map(|number| name(number).unwrap_or_else(|| format!("cluster {number}"))).collect();
        }
        let mut frames: Vec<Frame> = Vec::new();
        for labelling in labellings {
            let frame = Frame::of_epoch(labelling, &cast.scorer, frames.last().or(beside));
            frames.push(Frame { names: names.clone(), ..frame });
        }
        Self { frames, accuracy, failure }
    }

    /// The last average score, if the run came to its end.
    pub fn average(&self) -> Option<f64> {
        self.frames.last().filter(|_| self.failure.is_none())?.scores.map(|scores| scores.average)
    }
}

impl Pair {
    pub fn new([usual, changed]: [Track; 2], cast: &Rc<Cast>) -> Self {
        let (seed, usual) = (usual.seed, Side::new(usual, cast, None));
        let changed = Side::new(changed, cast, usual.frames.first());
        Self { seed, cast: cast.clone(), sides: [usual, changed] }
    }

    /// The sentences that the two runs have in different clusters at this position of their timelines.
    pub fn differing(&self, position: usize) -> Vec<usize> {
        let [Some(usual), Some(changed)] = self.sides.each_ref().map(|side| side.frames.get(position)) else {
            return Vec::new();
        };
        let pairs = usual.labelling.clusters.iter().zip(&changed.labelling.clusters).enumerate();
        pairs.filter(|(_, (one, other))| one != other).map(|(sentence, _)| sentence).collect()
    }

    /// What the change does to the last average score.
    pub fn gain(&self) -> Option<f64> {
        Some(self.sides[1].average()? - self.sides[0].average()?)
    }
}

/// What the gains of the finished pairs allow one to say.
pub fn verdict(gains: &[f64]) -> Option<String> {
    let (seeds, mean) = (gains.len(), gains.iter().sum::<f64>() / gains.len() as f64);
    let way = if mean > 0.0 { "higher" } else { "lower" };
    Some(match gains {
        [] => return None,
        _ if gains.iter().all(|gain| gain.abs() < TINY) => {
            format!("The change does next to nothing here: no score moves by {TINY}.")
        }
        [gain] => format!("The score is {:.3} {way}. One seed cannot tell a small difference from chance.", gain.abs()),
        _ if gains.iter().all(|gain| gain * mean > 0.0) => {
            format!("The score is {way} with each of the {seeds} seeds, by {:.3} on average.", mean.abs())
        }
        _ => format!("The {seeds} seeds disagree ({mean:+.3} on average), so this shows no effect at this scale."),
    })
}

#[cfg(test)]
mod tests {
    use super::{
        super::{
            film::Film,
            fixtures::{labelling, run},
        },
        *,
    };

    #[test]
    fn other_numbers_for_the_same_clusters_are_no_difference() {
        let track = |labellings: &[[usize; 4]], names: [&str; 2]| Track {
            labellings: labellings.iter().enumerate().map(|(epoch, &clusters)| labelling(epoch, clusters)).collect(),
            names: names.map(String::from).into(),
            ..Track::default()
        };
        let tracks = [track(&[[0, 0, 1, 1]; 2], ["a", "b"]), track(&[[1, 1, 0, 0], [1, 1, 1, 0]], ["b", "a"])];
        let pair = Pair::new(tracks, &Film::new(run([]), [].into()).cast);
        assert_eq!([pair.differing(0), pair.differing(1)], [vec![], vec![2]]);
        assert!(pair.gain().unwrap() < 0.0 && pair.sides[1].frames[1].names == ["a", "b"]);
    }

    #[test]
    fn a_verdict_claims_no_more_than_the_seeds_show() {
        for (gains, said) in [
            (&[0.001, -0.002][..], "next to nothing"),
            (&[0.2], "One seed"),
            (&[-0.02, -0.04], "lower with each of the 2 seeds, by 0.030"),
            (&[0.05, -0.01], "disagree"),
        ] {
            assert!(verdict(gains).unwrap().contains(said), "{gains:?}");
        }
    }
}
