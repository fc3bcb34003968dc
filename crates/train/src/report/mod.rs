//! One self-contained page about a model: no script, and nothing to fetch.

mod html;
mod plot;

use itertools::Itertools;

use self::html::{Escaped, figure, short, table};
use self::plot::{Stroke, bars, lines};
use crate::{ColumnSummary, Effect, Model, Quality, Role, Summary, Task};

const STYLE: &str = include_str!("style.css");
const COLUMNS_SHOWN: usize = 30;
const CONFUSIONS_SHOWN: usize = 12;

impl Model {
    /// An HTML page on the model's quality, on what matters to it, and on each column's effect.
    ///
    /// It shows the quality that [`evaluate`](Self::evaluate) gave, or else that on held-back rows.
    pub fn report(&self, quality: Option<&Quality>) -> String {
        let summary = self.summary();
        let label = Escaped(&summary.label);
        let mut page = vec![
            r#"<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">"#.to_owned(),
            r#"<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">"#.to_owned(),
            format!("<title>A model of {label}</title><style>{STYLE}</style><h1>A model of {label}</h1>"),
            format!("<p>From {} rows, {}.</p>", summary.rows, summary.method),
        ];
        page.extend(summary.leaks.iter().map(|column| format!(r#"<p class="warning"><b>{}</b> alone gives the label away. Will it be known when you predict?</p>"#, Escaped(column))));

        if let Some(shown) = quality.or(summary.quality.as_ref()) {
            let rows = if quality.is_some() {
                "rows".to_owned()
            } else {
                format!("held-back rows ({})", summary.held_back)
            };
            page.push(format!("<h2>Quality</h2><p>On {} {}.</p>", shown.rows, Escaped(rows)));
            page.push(format!("<section>{}</section>", quality_figures(summary, shown).concat()));
        }
        page.push(format!(
            "<h2>Columns</h2><section>{}</section>",
            column_figures(summary).concat()
        ));
        page.push(format!(
            "<h2>Effects</h2><p>What each column adds to {}, above its average.</p>",
            Escaped(score_name(summary))
        ));
        let effects = summary
            .by_importance()
            .into_iter()
            .filter_map(|column| Some(effect_figure(column, column.effect.as_ref()?)));
        page.push(format!("<section>{}</section></html>\n", effects.format("")));
        page.join("\n")
    }
}

fn score_name(summary: &Summary) -> String {
    match summary.classes.as_slice() {
        [] => "the prediction".to_owned(),
        [_, positive] => format!("the log-odds of “{}”", positive.name),
        _ => "the score of the class that it moves most".to_owned(),
    }
}

fn quality_figures(summary: &Summary, quality: &Quality) -> Vec<String> {
    let shown = |value: Option<f64>| {
        value.map_or("undefined".to_owned(), |value| {
            if value.abs() < 10.0 { format!("{value:.4}") } else { short(value) }
        })
    };
    let measures = quality
        .measures
        .iter()
        .map(|measure| [measure.name.clone(), shown(measure.value), shown(measure.constant)]);
    let mut figures =
        vec![figure("Measures", "", &table(["", "model", "constant guess"], measures))];

    let diagonal = || (Stroke::Guide, vec![[0.0; 2], [1.0; 2]]);
    if !quality.roc.is_empty() {
        let plot = lines(&[diagonal(), (Stroke::Main, quality.roc.clone())], None);
        figures.push(figure(
            "ROC",
            "The share of positives found, by the share of false alarms.",
            &plot,
        ));
    }
    let by_prediction = |of: &dyn Fn(&crate::CalibrationPoint) -> f64| {
        quality.calibration.iter().map(|point| [point.predicted, of(point)]).collect()
    };
    if summary.task == Task::Regression {
        let [low, high] =
            [0, 1].map(|end| (Stroke::Guide, by_prediction(&|point| point.residuals[end])));
        let plot = lines(
            &[
                low,
                high,
                (Stroke::Dotted, by_prediction(&|point| point.observed - point.predicted)),
            ],
            None,
        );
        figures.push(figure(
            "Residuals",
            "Truth less prediction, by prediction: the mean, and the middle 80% of rows.",
            &plot,
        ));
        return figures;
    }
    let plot = lines(&[diagonal(), (Stroke::Dotted, by_prediction(&|point| point.observed))], None);
    figures.push(figure("Calibration", "How often it came true, by predicted probability.", &plot));
    if summary.task == Task::Multilabel {
        return figures;
    }

    let name = |class: usize| {
        summary.classes.get(class).map_or("(unknown)".to_owned(), |class| class.name.clone())
    };
    let is_whole = summary.classes.len().pow(2) <= CONFUSIONS_SHOWN;
    let cells = quality
        .confusion
        .iter()
        .filter(|cell| is_whole || cell.truth != cell.predicted)
        .take(CONFUSIONS_SHOWN);
    let cells = cells.map(|cell| [name(cell.truth), name(cell.predicted), short(cell.weight)]);
    figures.push(figure(
        "Confusion",
        if is_whole { "" } else { "The commonest mistakes." },
        &table(["truth", "prediction", "rows"], cells),
    ));
    figures
}

fn column_figures(summary: &Summary) -> Vec<String> {
    let ranked = summary
        .by_importance()
        .into_iter()
        .take(COLUMNS_SHOWN)
        .map(|column| (column.name.as_str(), column.importance));
    let plot = bars(&ranked.collect_vec(), &[], |share| format!("{:.1}%", 100.0 * share));
    let mut figures =
        vec![figure("Importance", "Each column's share of how much scores vary.", &plot)];

    let unused = summary.columns.iter().filter(|column| matches!(column.role, Role::LeftOut(_)));
    let unused = unused
        .take(COLUMNS_SHOWN)
        .map(|column| [column.name.clone(), column.role.to_string()])
        .collect_vec();
    if !unused.is_empty() {
        figures.push(figure("Left out", "", &table(["column", "why"], unused)));
    }
    if !summary.pairs.is_empty() {
        let pairs = summary.pairs.iter().take(COLUMNS_SHOWN).cloned();
        figures.push(figure(
            "Pairs",
            "Columns that act together. Each gets half of the joint effect.",
            &table(["column", "with"], pairs),
        ));
    }
    figures
}

fn effect_figure(column: &ColumnSummary, effect: &Effect) -> String {
    let (ranges, others): (Vec<_>, Vec<_>) =
        effect.points.iter().partition(|point| point.position.is_some());
    let mut plots = Vec::new();
    if let [first, .., last] = ranges[..] {
        let place = |point: &crate::EffectPoint| point.position.unwrap_or_default();
        let points = ranges.iter().map(|point| [place(point), point.contribution]).collect();
        let dates = (column.role == Role::Date).then(|| {
            [first, last].map(|point| (place(point), point.value.chars().take(10).collect())).into()
        });
        plots.push(lines(
            &[
                (Stroke::Guide, vec![[place(first), 0.0], [place(last), 0.0]]),
                (Stroke::Dotted, points),
            ],
            dates,
        ));
    }
    let rest = if plots.is_empty() { effect.points.iter().collect() } else { others };
    let rest = rest
        .iter()
        .map(|point| (point.value.as_str(), point.contribution))
        .sorted_by(|a, b| b.1.total_cmp(&a.1))
        .collect_vec();
    let all = effect.points.iter().map(|point| point.contribution).collect_vec();
    plots.extend((!rest.is_empty()).then(|| bars(&rest, &all, short)));
    let hint = effect
        .class
        .as_ref()
        .map_or(column.role.to_string(), |class| format!("{}, for “{class}”", column.role));
    figure(&column.name, &hint, &plots.concat())
}
