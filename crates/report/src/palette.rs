//! The colours of clusters and of a chart's series.

const ON_LIGHT: [&str; 8] = ["#2f6fd0", "#c25a00", "#1c8454", "#cc3355", "#8655cf", "#0b8094", "#8a7400", "#b8409f"];
const ON_DARK: [&str; 8] = ["#66a3ff", "#ff9a47", "#45cc8f", "#ff7088", "#b691ff", "#36c9e0", "#e0c63f", "#f27ddb"];

/// The CSS colour of a cluster or a series. It is dark enough to carry white text, and still shows on a dark page.
pub fn colour(index: usize) -> String {
    match ON_LIGHT.get(index) {
        Some(&colour) => colour.into(),
        None => format!("hsl({} 40% 42%)", hue(index)),
    }
}

/// A brighter form of [`colour`], for thin lines and small dots on a dark page.
pub fn dark_page_colour(index: usize) -> String {
    match ON_DARK.get(index) {
        Some(&colour) => colour.into(),
        None => format!("hsl({} 55% 66%)", hue(index)),
    }
}

/// Steps round the colour wheel by the golden angle, which keeps the hues of neighbouring indices far apart.
fn hue(index: usize) -> usize {
    index * 137 % 360
}
