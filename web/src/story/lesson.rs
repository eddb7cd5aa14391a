//! The guided lesson. Each step is a link into a recording, with words and a finding drawn from that run.

use relscope_run::Moment;

use super::{film::Film, workings::Workings};

/// The demo corpus's look-alikes.
const BIRTHS: [&str; 2] = ["born_in_place", "born_on_date"];

pub struct Step {
    pub title: &'static str,
    pub text: &'static str,
    /// What to do before going on.
    pub task: &'static str,
    /// The sample that it needs, if not the site's first.
    pub data: Option<&'static str>,
    pub link: &'static str,
    /// The sentence that it points at, if not the usual one.
    pub pick: fn(&Film) -> Option<usize>,
    /// What the run on show says about it.
    pub finding: fn(&Film) -> Option<String>,
}

const PLAIN: Step = Step { title: "", text: "", task: "", data: None, link: "", pick: |_| None, finding: |_| None };

pub const STEPS: [Step; 8] = [
    Step {
        title: "Sentences in, relations out",
        text: "Each dot is a sentence with two marked entities, a head and a tail. Nobody has told the model how they are \
               related, or what the relations are called. It made these groups itself, and named them after their wording.",
        task: "Choose a cluster and read its sentences. What would you call the relation?",
        ..PLAIN
    },
    Step {
        title: "Encode: a sentence becomes a vector",
        text: "A frozen encoder gives each word piece a vector. The head's mean and the tail's mean, side by side, stand \
               for the relation. Plain k-means on those is where we start.",
        task: "Look for a cluster that gathers a topic, and not a relation.",
        link: "step=encode&panel=sentence",
        finding: |film| Some(format!("It scores {:.2} out of 1.", average(film, Moment::Encoded)?)),
        ..PLAIN
    },
    Step {
        title: "Pre-train: learn what a relation looks like",
        text: "One more block is trained to tell known relations apart (the rings). None of them is among those to be \
               found, but the skill carries over.",
        task: "Press Encode, then Pre-train, and watch which dots move together.",
        link: "step=pretrain&known=1",
        finding: |film| change(film, Moment::Encoded, Moment::Pretrained),
        ..PLAIN
    },
    Step {
        title: "Cluster: damp what varies within a relation",
        text: "The known relations also show which directions are only topic and style. Whitening shrinks those, and \
               then k-means runs again. Gold labels are revealed here to judge it; training never sees them.",
        task: "Open the largest cell off the diagonal. Would you have got those sentences right?",
        link: "step=cluster&panel=scores&gold=1",
        finding: |film| change(film, Moment::Pretrained, Moment::Clustered),
        ..PLAIN
    },
    Step {
        title: "Why a hard label misleads",
        text: "A hard label names the nearest centre and drops the doubt, so training on it teaches a near miss as a \
               certainty. The paper's example is “born in a place” against “born on a date”, which share most of their words.",
        task: "Drag α to the right until this soft label is as good as hard. What has it lost?",
        data: Some("demo"),
        link: "step=pretrain&panel=sentence&gold=1",
        pick: |film| Some(Births::of(film)?.near_miss?.0),
        finding: |film| {
            let (Births { swapped, all, near_miss }, frame) = (Births::of(film)?, film.frame(Moment::Pretrained)?);
            let (sentence, home) = near_miss?;
            let share = *Workings::of(&film.cast, frame, sentence, None)?.soft.get(home)?;
            let (wrong, right) = (frame.name(frame.labelling.clusters[sentence]), frame.name(home));
            Some(format!(
                "This model takes {swapped} of {all} births for the other kind. But its hard label puts this one under \
                 “{wrong}”, where the soft label keeps {share:.3} for the right cluster, “{right}”."
            ))
        },
    },
    Step {
        title: "Train jointly: agree with yourself",
        text: "Dropout gives two views of each sentence. Training pulls both towards the soft label and towards each \
               other, while the known relations stay in the loss. Then the clusters are drawn anew.",
        task: "Press Train jointly a few times. Does the score rise as much as the confidence?",
        link: "step=soft-label&panel=curves&colour=confidence",
        finding: |film| {
            let caveat = if film.is_steered() { " That includes your corrections." } else { "" };
            Some(change(film, Moment::Clustered, film.moment(None)?)? + caveat)
        },
        ..PLAIN
    },
    Step {
        title: "Does it matter? Change one thing",
        text: "Each pair of runs differs in one thing, first of all in soft against hard labels. The paper finds \
               soft labels clearly better. A small run may not agree, so there are several seeds.",
        task: "Go through the changes. Which one matters most, and which does nothing?",
        link: "panel=compare&compare=hard",
        ..PLAIN
    },
    Step {
        title: "Your turn",
        text: "The model gives every sentence a cluster, even one that fits none. And a map bends distances: trust \
               neighbours, and not the gaps between clusters.",
        task: "Type a sentence, mark its entities and place it. Then swap head and tail.",
        link: "panel=type",
        ..PLAIN
    },
];

fn average(film: &Film, moment: Moment) -> Option<f64> {
    film.frame(moment)?.scores.map(|scores| scores.average)
}

fn change(film: &Film, from: Moment, to: Moment) -> Option<String> {
    Some(format!("The score goes from {:.2} to {:.2}.", average(film, from)?, average(film, to)?))
}

/// How the pre-trained block sorts the two kinds of birth. Each kind's home is the cluster that has most of it.
struct Births {
    all: usize,
    /// How many are in the other kind's home.
    swapped: usize,
    /// Of those that are away from home, the one that is nearest to it, with that home.
    near_miss: Option<(usize, usize)>,
}

impl Births {
    fn of(film: &Film) -> Option<Self> {
        let (cast, frame) = (&film.cast, film.frame(Moment::Pretrained)?);
        let (confusion, distances) = (cast.confusion(frame), &frame.trace.as_ref()?.nearness.distances);
        let [one, other] = BIRTHS.map(|birth| cast.labels.iter().position(|label| label == birth));
        let labels = [one?, other?];
        let [one, other] = labels.map(|label| frame.clusters().max_by_key(|&cluster| confusion.row(label)[cluster]));
        let homes = [one?, other?];
        let stray = |(row, &sentence): (&[f32], &usize)| {
            let home = homes[labels.iter().position(|&label| Some(label) == cast.gold(sentence))?];
            let cluster = Some(frame.labelling.clusters[sentence]).filter(|&cluster| cluster != home)?;
            Some(((sentence, home), row.get(home)? / row.get(cluster)?))
        };
        let nearest = distances.iter().zip(&cast.pool).filter_map(stray).min_by(|a, b| a.1.total_cmp(&b.1));
        Some(Self {
            all: labels.iter().flat_map(|&label| confusion.row(label)).sum(),
            swapped: confusion.row(labels[0])[homes[1]] + confusion.row(labels[1])[homes[0]],
            near_miss: nearest.map(|(miss, _)| miss),
        })
    }
}
