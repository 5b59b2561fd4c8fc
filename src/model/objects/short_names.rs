//! Names cut to fit, so that those shown together can still be told apart.

use std::cmp::Reverse;

/// What a character is worth keeping for. The least goes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Worth {
    Nothing,
    /// It is in a word where the name differs from another.
    TellingWord,
    Difference,
}

/// So much of a hash is enough to know it by.
const TELLING_LENGTH: usize = 7;

/// It cuts what the name shares with `others`, from the end. It is for names and images, in which
/// each character is one column wide.
pub fn shorten<'a>(name: &str, others: impl IntoIterator<Item = &'a str>, width: usize) -> String {
    let letters = Vec::from_iter(name.chars());
    if letters.len() <= width {
        return name.into();
    }
    let worth = worth_of_each(&letters, others);
    let mut order = Vec::from_iter(0..letters.len());
    order.sort_by_key(|index| (worth[*index], Reverse(*index)));
    let mut is_kept = vec![true; letters.len()];
    let mut length = letters.len();
    for index in order {
        let neighbours = [index.checked_sub(1), Some(index + 1)];
        let is_cut = |it: &usize| is_kept.get(*it) == Some(&false);
        // A cut takes one column for its mark, and two cuts that meet share one.
        length -= neighbours.into_iter().flatten().filter(is_cut).count();
        is_kept[index] = false;
        if length <= width {
            break;
        }
    }
    let mut short = String::new();
    for (letter, is_kept) in letters.into_iter().zip(is_kept) {
        if is_kept {
            short.push(letter);
        } else if !short.ends_with('…') {
            short.push('…');
        }
    }
    short
}

fn worth_of_each<'a>(letters: &[char], others: impl IntoIterator<Item = &'a str>) -> Vec<Worth> {
    let mut worth = vec![Worth::Nothing; letters.len()];
    let is_a_break = |letter: &char| !letter.is_alphanumeric();
    for other in others {
        let mut theirs = other.chars();
        let Some(at) = letters.iter().position(|it| theirs.next() != Some(*it)) else {
            continue;
        };
        let start = letters[..at].iter().rposition(is_a_break);
        let start = start.map_or(0, |index| index + 1);
        let rest = letters[at + 1..].iter().take(TELLING_LENGTH - 1);
        let end = at + 1 + rest.take_while(|it| !is_a_break(it)).count();
        for place in &mut worth[start.max(at.saturating_sub(TELLING_LENGTH))..end] {
            *place = Worth::TellingWord.max(*place);
        }
        worth[at] = Worth::Difference;
    }
    worth
}

/// The registry goes first, then the end of a long tag, and then the image's own name.
pub fn shorten_image(image: &str, others: &[&str], width: usize) -> String {
    if image.chars().count() <= width {
        return image.into();
    }
    let (repository, tag) = split_tag(image);
    let has_the_tag_elsewhere = |other: &&str| *other != image && split_tag(other).1 == tag;
    if tag.is_empty() || others.iter().any(has_the_tag_elsewhere) {
        return shorten(image, others.iter().copied(), width);
    }
    let name = match repository.rsplit_once('/') {
        Some((_, name)) => format!("…/{name}:"),
        None => format!("{repository}:"),
    };
    let tags = others.iter().map(|other| split_tag(other).1);
    match width.checked_sub(name.chars().count()) {
        Some(room) if room > tag.len().min(TELLING_LENGTH + 1) => name + &shorten(tag, tags, room),
        _ => shorten(tag, tags, width),
    }
}

/// The cluster's own name, in a context's name that EKS or GKE has made. Any other stays whole.
pub fn cluster_in(context: &str) -> &str {
    let parts = match context {
        arn if arn.starts_with("arn:") => arn.rsplit_once('/'),
        gke if gke.starts_with("gke_") => gke.rsplit_once('_'),
        _ => None,
    };
    parts.map_or(context, |(_, cluster)| cluster)
}

/// The cluster's own name, unless another context has the same.
pub fn context_label<'a, 'b>(
    context: &'a str,
    others: impl IntoIterator<Item = &'b str>,
) -> &'a str {
    let cluster = cluster_in(context);
    let has_the_same = |other: &str| other != context && cluster_in(other) == cluster;
    if others.into_iter().any(has_the_same) {
        context
    } else {
        cluster
    }
}

/// The tag is empty if there is none. A digest counts as one.
pub fn split_tag(image: &str) -> (&str, &str) {
    match image.rsplit_once(':') {
        Some((repository, tag)) if !tag.contains('/') => (repository, tag),
        _ => (image, ""),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::BTreeSet;

    fn together<const N: usize>(names: [&str; N], width: usize) -> [String; N] {
        names.map(|name| shorten(name, names, width))
    }

    #[test]
    fn what_is_alike_goes_and_what_differs_stays() {
        let nodes = [
            "ip-10-12-34-56.eu-west-1.compute.internal",
            "ip-10-12-34-201.eu-west-1.compute.internal",
        ];
        assert_eq!(
            together(nodes, 16),
            ["ip-10-12-34-56.…", "ip-10-12-34-201…"]
        );
        assert_eq!(together(nodes, 8), ["ip-1…56…", "ip-…201…"]);
        let twins = [
            "checkout-service-eu-west-worker",
            "checkout-service-us-west-worker",
        ];
        assert_eq!(together(twins, 14), ["checkout-s…eu…", "checkout-s…us…"]);
        let ends = [
            "payments-reconciliation-worker",
            "payments-reconciliation-api",
            "web",
        ];
        assert_eq!(
            together(ends, 20),
            ["payments-reco…worker", "payments-reconci…api", "web"]
        );
    }

    #[test]
    fn an_image_keeps_its_name_and_the_start_of_its_hash() {
        let image = "123456789012.dkr.ecr.eu-west-1.amazonaws.com/shop/cart:4f2a9b1c3d4e5f60718293";
        assert_eq!(shorten_image(image, &[], 20), "…/cart:4f2a9b1c3d4e…");
        assert_eq!(shorten_image(image, &[], 9), "4f2a9b1c…");
        let moved = [
            "old.example.com/shop/cart:1.2",
            "new.example.com/shop/cart:1.2",
        ];
        assert_eq!(shorten_image(moved[0], &moved, 12), "old.example…");
    }

    #[test]
    fn a_context_goes_by_its_cluster_unless_two_share_that() {
        let names = [
            "arn:aws:eks:eu-west-1:1:cluster/prod",
            "gke_shop_us_staging",
            "gke_shop_eu_staging",
            "a/b_c",
        ];
        let labels = names.map(|name| context_label(name, names));
        assert_eq!(labels, ["prod", names[1], names[2], "a/b_c"]);
    }

    #[test]
    fn names_fit_and_stay_apart() {
        for seed in 0..300 {
            let mut random = fastrand::Rng::with_seed(seed);
            let mut word = || ["checkout", "worker", "eu", "west", "1", "2"][random.usize(..6)];
            let mut name = || [word(), word(), "reconciliation", word(), word(), "x"].join("-");
            let names = BTreeSet::from([name(), name(), name(), name()]);
            let cut = |name: &String, width| shorten(name, names.iter().map(|it| &**it), width);
            let short = BTreeSet::from_iter(names.iter().map(|name| cut(name, 20)));
            assert_eq!(short.len(), names.len(), "seed {seed}: {short:?}");
            for (name, width) in names.iter().zip([1, 5, 12, 20]) {
                assert!(cut(name, width).chars().count() <= width, "seed {seed}");
            }
        }
    }
}
