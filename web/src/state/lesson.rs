//! The guided lesson. Each step is a link into a recording, with words and a finding drawn from that run.

use relscope_run::Moment;

use super::{loss_breakdown::LossBreakdown, timeline::Timeline};

/// Two relations of the demo corpus that share most of their words.
const BIRTHS: [&str; 2] = ["born_in_place", "born_on_date"];

/// One card of the lesson.
pub struct LessonStep {
    pub title: &'static str,
    pub text: &'static str,
    /// What to do before going on.
    pub task: &'static str,
    /// The sample that the step needs, if not the site's first.
    pub data: Option<&'static str>,
    /// The view that the step sets up, as part of a link.
    pub link: &'static str,
    /// Picks the sentence that the step points at, if that is not the usual one.
    pub pick: fn(&Timeline) -> Option<usize>,
    /// Says what the run on show has to say about the step.
    pub finding: fn(&Timeline) -> Option<String>,
}

/// The values of the fields that most steps leave out.
const PLAIN: LessonStep =
    LessonStep { title: "", text: "", task: "", data: None, link: "", pick: |_| None, finding: |_| None };

pub const STEPS: [LessonStep; 8] = [
    LessonStep {
        title: "Sentences in, relations out",
        text: "Each dot is a sentence with two marked entities, a head and a tail. Nobody has told the model how they are \
               related, or what the relations are called. It made these groups itself, and named them after their wording.",
        task: "Choose a cluster and read its sentences. What would you call the relation?",
        ..PLAIN
    },
    LessonStep {
        title: "Encode: a sentence becomes a vector",
        text: "A frozen encoder gives each word piece a vector. The head's mean and the tail's mean, side by side, stand \
               for the relation. Plain k-means on those is where we start.",
        task: "Look for a cluster that gathers a topic, and not a relation.",
        link: "step=encode&panel=sentence",
        finding: |timeline| Some(format!("It scores {:.2} out of 1.", average_score(timeline, Moment::Encoded)?)),
        ..PLAIN
    },
    LessonStep {
        title: "Pre-train: learn what a relation looks like",
        text: "One more block is trained to tell known relations apart (the rings). None of them is among those to be \
               found, but the skill carries over.",
        task: "Press Encode, then Pre-train, and watch which dots move together.",
        link: "step=pretrain&known=1",
        finding: |timeline| score_change(timeline, Moment::Encoded, Moment::Pretrained),
        ..PLAIN
    },
    LessonStep {
        title: "Cluster: damp what varies within a relation",
        text: "The known relations also show which directions are only topic and style. Whitening shrinks those, and \
               then k-means runs again. Gold labels are revealed here to judge it; training never sees them.",
        task: "Open the largest cell off the diagonal. Would you have got those sentences right?",
        link: "step=cluster&panel=scores&gold=1",
        finding: |timeline| score_change(timeline, Moment::Pretrained, Moment::Clustered),
        ..PLAIN
    },
    LessonStep {
        title: "Why a hard label misleads",
        text: "A hard label names the nearest centre and drops the doubt, so training on it teaches a near miss as a \
               certainty. The paper's example is “born in a place” against “born on a date”, which share most of their words.",
        task: "Drag α to the right until this soft label is as good as hard. What has it lost?",
        data: Some("demo"),
        link: "step=pretrain&panel=sentence&gold=1",
        pick: |timeline| Some(Births::of(timeline)?.near_miss?.sentence),
        finding: |timeline| {
            let Births { swapped, all, near_miss } = Births::of(timeline)?;
            let NearMiss { sentence, home } = near_miss?;
            let frame = timeline.frame(Moment::Pretrained)?;
            let share = *LossBreakdown::of(&timeline.data, frame, sentence, None)?.soft.get(home)?;
            let wrong = frame.name(frame.labelling.clusters[sentence]);
            let right = frame.name(home);
            Some(format!(
                "This model takes {swapped} of {all} births for the other kind. But its hard label puts this one under \
                 “{wrong}”, where the soft label keeps {share:.3} for the right cluster, “{right}”."
            ))
        },
    },
    LessonStep {
        title: "Train jointly: agree with yourself",
        text: "Dropout gives two views of each sentence. Training pulls both towards the soft label and towards each \
               other, while the known relations stay in the loss. Then the clusters are drawn anew.",
        task: "Press Train jointly a few times. Does the score rise as much as the probability?",
        link: "step=soft-label&panel=curves&colour=confidence",
        finding: |timeline| {
            let caveat = if timeline.is_corrected() { " That includes your corrections." } else { "" };
            Some(score_change(timeline, Moment::Clustered, timeline.moment(None)?)? + caveat)
        },
        ..PLAIN
    },
    LessonStep {
        title: "Does it matter? Change one thing",
        text: "Each pair of runs differs in one thing, first of all in soft against hard labels. The paper finds \
               soft labels clearly better. A small run may not agree, so there are several seeds.",
        task: "Go through the changes. Which one matters most, and which does nothing?",
        link: "panel=compare&compare=hard",
        ..PLAIN
    },
    LessonStep {
        title: "Your turn",
        text: "The model gives every sentence a cluster, even one that fits none. And a map bends distances: trust \
               neighbours, and not the gaps between clusters.",
        task: "Type a sentence, mark its entities and place it. Then swap head and tail.",
        link: "panel=type",
        ..PLAIN
    },
];

fn average_score(timeline: &Timeline, moment: Moment) -> Option<f64> {
    timeline.frame(moment)?.scores.map(|scores| scores.average)
}

fn score_change(timeline: &Timeline, from: Moment, to: Moment) -> Option<String> {
    Some(format!("The score goes from {:.2} to {:.2}.", average_score(timeline, from)?, average_score(timeline, to)?))
}

/// How the pre-trained block sorts the two kinds of birth. Each kind's home is the cluster that has most of it.
struct Births {
    /// How many sentences are about a birth.
    all: usize,
    /// How many of them are in the other kind's home.
    swapped: usize,
    near_miss: Option<NearMiss>,
}

/// Of the sentences that are not in their kind's home, the one that came nearest to it.
struct NearMiss {
    sentence: usize,
    home: usize,
}

impl Births {
    fn of(timeline: &Timeline) -> Option<Self> {
        let data = &timeline.data;
        let frame = timeline.frame(Moment::Pretrained)?;
        let distances = &frame.trace.as_ref()?.nearness.distances;
        let confusion = data.confusion(frame);
        let label_of = |birth: &str| data.labels.iter().position(|label| label == birth);
        let labels = [label_of(BIRTHS[0])?, label_of(BIRTHS[1])?];
        let home_of = |label| frame.clusters().max_by_key(|&cluster| confusion.row(label)[cluster]);
        let homes = [home_of(labels[0])?, home_of(labels[1])?];

        // Each miss comes with the ratio of its distance from home to its distance from the centre that it went to.
        let miss = |(row, &sentence): (&[f32], &usize)| {
            let home = homes[labels.iter().position(|&label| Some(label) == data.gold(sentence))?];
            let cluster = frame.labelling.clusters[sentence];
            if cluster == home {
                return None;
            }
            Some((NearMiss { sentence, home }, row.get(home)? / row.get(cluster)?))
        };
        let nearest = distances.iter().zip(&data.pool).filter_map(miss).min_by(|a, b| a.1.total_cmp(&b.1));
        Some(Self {
            all: labels.iter().flat_map(|&label| confusion.row(label)).sum(),
            swapped: confusion.row(labels[0])[homes[1]] + confusion.row(labels[1])[homes[0]],
            near_miss: nearest.map(|(miss, _)| miss),
        })
    }
}
