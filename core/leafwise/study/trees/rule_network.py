"""The rule-based network of Liu et al. (2017), Figure 2: features, rules and classes, as SVG."""

import re
from collections import Counter
from collections.abc import Sequence
from html import escape

from leafwise.study.datasets.table import Table
from leafwise.study.trees.rules import Rule, by_score, importance

MOST_RULES = 25
MOST_FEATURES = 30

WIDTH, TOP, ROW = 1000, 84, 22
FEATURE_X, RULE_LEFT, RULE_RIGHT, CLASS_X = 310, 530, 690, 790
BAR = 70
INK, FAINT, PAPER = "#1f2a24", "#66706a", "#ffffff"
COLOURS = ("#1b7837", "#2166ac", "#c2570c", "#762a83", "#b2182b", "#00798c", "#8c6d1f", "#c51b7d")
# Pointing at a rule fades the others. Scoped by class, since the picture may be inlined in a page.
STYLE = (
    ".rule-network:has(.rule:hover) .rule:not(:hover){opacity:.1}"
    ".rule-network .rule:hover path{stroke-opacity:1}"
)
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def network_svg(rules: Sequence[Rule], table: Table, most_rules: int = MOST_RULES) -> str:
    """Features by importance and rules by J-measure, best on top.

    A large tree shows only its best rules and features, and says how many it leaves out.
    """
    scores = importance(rules, len(table.names))
    shown = sorted(rules, key=lambda rule: -rule.rank)[:most_rules]
    linked = {feature for rule in shown for feature in rule.features}
    order = by_score(scores).tolist()
    room = max(MOST_FEATURES, most_rules)
    kept = set(sorted(order, key=lambda f: f not in linked)[:room])
    features = [f for f in order if f in kept]
    classes = list(dict.fromkeys(rule.label for rule in shown))
    span = max(len(features), len(shown), 4) * (ROW if len(shown) > 12 else 1.5 * ROW)
    feature_y, class_y = _places(features, span), _places(classes, span)
    colours = {label: COLOURS[i % len(COLOURS)] for i, label in enumerate(classes)}

    parts = [
        _text(FEATURE_X, 30, "Features", 'text-anchor="end" font-weight="bold"'),
        _text(FEATURE_X, 48, "by importance", f'text-anchor="end" fill="{FAINT}"'),
        _text(RULE_LEFT, 30, "Rules", 'font-weight="bold"'),
        _text(RULE_LEFT, 48, "by J-measure, with confidence", f'fill="{FAINT}"'),
        _text(CLASS_X, 30, "Classes", 'font-weight="bold"'),
    ]
    for place, y in _places(range(len(shown)), span).items():
        rule, colour = shown[place], colours[shown[place].label]
        links = [_link(FEATURE_X, feature_y[f], RULE_LEFT, y) for f in sorted(rule.features & kept)]
        opacity = 0.7 if len(shown) <= 12 else 0.3
        label = f"{place + 1}.  J {rule.j_measure:.3f} · {rule.confidence:.0%}"
        parts.append(
            f'<g class="rule"><title>{_clean(rule.text(table))}</title>'
            f'<g fill="none" stroke="{colour}" stroke-width="1.3">'
            f'<path d="{" ".join(links)}" stroke-opacity="{opacity}" pointer-events="none"/>'
            f'<path d="{_link(RULE_RIGHT, y, CLASS_X, class_y[rule.label])}"/></g>'
            f'<rect x="{RULE_LEFT}" y="{y - 9:.1f}" width="{RULE_RIGHT - RULE_LEFT}" height="18"'
            f' rx="9" fill="{PAPER}" stroke="{colour}"/>{_text(RULE_LEFT + 10, y + 4, label)}</g>'
        )
    for f, y in feature_y.items():
        length = BAR * scores[f] / max(scores.max(), 1e-12)
        ink, fill = (INK, INK) if scores[f] else (FAINT, PAPER)
        style = f'text-anchor="end" fill="{ink}"'
        parts.append(
            f"<g><title>{_clean(table.names[f])}: {scores[f]:.1f}</title>"
            f"{_text(FEATURE_X - BAR - 18, y + 4, _short(table.names[f], 30), style)}"
            f'<rect x="{FEATURE_X - BAR - 10}" y="{y - 4:.1f}" width="{length:.1f}" height="8"'
            f' fill="#7fa88c"/>{_dot(FEATURE_X, y, fill, ink)}</g>'
        )
    for code, y in class_y.items():
        name = table.classes[code]
        parts.append(
            f"<g><title>{_clean(name)}</title>{_dot(CLASS_X, y, colours[code], colours[code])}"
            f"{_text(CLASS_X + 12, y + 4, _short(name, 27))}</g>"
        )
    used = Counter(bool(score) for score in scores)
    caption = (
        f"{len(shown):,} of {len(rules):,} rules and {len(features):,} of {len(scores):,} features"
        f" shown. Features in no rule (hollow): {used[False]:,}. Point at a rule to read it."
    )
    height = round(TOP + span + 30)
    parts.append(_text(WIDTH / 2, height - 14, caption, f'text-anchor="middle" fill="{FAINT}"'))
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" class="rule-network" width="{WIDTH}"'
        f' height="{height}" viewBox="0 0 {WIDTH} {height}" role="img"'
        f' aria-label="Rule network. {caption}" font-family="sans-serif" font-size="12"'
        f' fill="{INK}"><style>{STYLE}</style>'
        f'<rect width="{WIDTH}" height="{height}" fill="{PAPER}"/>\n'
        + "\n".join(parts)
        + "\n</svg>\n"
    )


def _places(items: Sequence[int], span: float) -> dict[int, float]:
    return {item: TOP - 14 + span * (i + 0.5) / len(items) for i, item in enumerate(items)}


def _link(x1: float, y1: float, x2: float, y2: float) -> str:
    bend = (x2 - x1) * 0.35
    return f"M{x1} {y1:.1f}C{x1 + bend:.0f} {y1:.1f} {x2 - bend:.0f} {y2:.1f} {x2} {y2:.1f}"


def _dot(x: float, y: float, fill: str, stroke: str) -> str:
    return f'<circle cx="{x}" cy="{y:.1f}" r="4.5" fill="{fill}" stroke="{stroke}"/>'


def _text(x: float, y: float, text: str, attributes: str = "") -> str:
    return f'<text x="{x}" y="{y:.1f}" {attributes}>{_clean(text)}</text>'


def _short(text: str, most: int) -> str:
    """Cut from the middle: names often differ only at their end."""
    return text if len(text) <= most else f"{text[: most - 12]}…{text[-11:]}"


def _clean(text: str) -> str:
    return escape(_NOT_XML.sub("\ufffd", text))
