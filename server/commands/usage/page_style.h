#pragma once

#include <string_view>

namespace allot {

// The style sheet of the page that `allot usage -o html` prints.
inline constexpr std::string_view usage_page_style = R"(
:root { color-scheme: light dark; --page: #f5f6f8; --card: #fff; --ink: #1b2330; --soft: #5a6575; --rule: #dfe3e9;
        --average: #2563c9; --peak: #bcd2f5; --hard: #b3362b; --gap: #e9a820; }
@media (prefers-color-scheme: dark) {
  :root { --page: #12161c; --card: #1c222b; --ink: #e7ebf1; --soft: #a0abba; --rule: #323b48;
          --average: #6ba2f7; --peak: #324b73; --hard: #ff8f85; }
}
* { box-sizing: border-box; }
body { margin: 0; background: var(--page); color: var(--ink); font: 15px/1.45 system-ui, sans-serif; }
main { max-width: 1200px; margin: 0 auto; padding: 28px 16px 48px; }
h1 { margin: 0; font-size: 26px; }
h2 { margin: 32px 0 12px; font-size: 19px; }
h3 { margin: 0 0 10px; font-size: 15px; }
h1, h2, h3, p, li, .name { overflow-wrap: anywhere; }
p { margin: 4px 0; }
.soft, dt, .axis, .legend, caption { color: var(--soft); }
.note { margin: 12px 0; padding: 8px 12px; border-left: 4px solid var(--gap); background: var(--card); }
.legend { display: flex; flex-wrap: wrap; gap: 4px 18px; margin: 16px 0 0; padding: 0; list-style: none; font-size: 13px; }
.legend i { display: inline-block; width: 14px; height: 10px; margin-right: 6px; }
i.average { background: var(--average); }
i.peak { background: var(--peak); }
i.gap { background: var(--gap); }
.legend i.hard { height: 5px; border-top: 2px dashed var(--hard); }
.cards { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(100%, 340px), 1fr)); gap: 14px; }
.card { min-width: 0; padding: 16px; border: 1px solid var(--rule); border-radius: 8px; background: var(--card);
        break-inside: avoid; }
dl { display: flex; flex-wrap: wrap; justify-content: space-between; gap: 6px 14px; margin: 0 0 12px; }
dt { font-size: 12px; }
dd { margin: 0; font-size: 18px; font-weight: 600; overflow-wrap: anywhere; }
dd small { display: block; color: var(--soft); font-size: 12px; font-weight: 400; }
svg { display: block; width: 100%; height: 120px; border-bottom: 1px solid var(--soft); overflow: visible; }
path.average { fill: var(--average); }
path.peak { fill: var(--peak); }
path.gap { fill: var(--gap); opacity: .45; }
path.hard { stroke: var(--hard); stroke-width: 1.5; stroke-dasharray: 5 4; vector-effect: non-scaling-stroke; }
.axis { display: flex; justify-content: space-between; margin: 2px 0; font-size: 12px; }
.members { margin: 12px 0 0; padding: 0; list-style: none; font-size: 13px; }
.members li { display: grid; grid-template-columns: minmax(0, 1fr) auto; gap: 0 12px; margin-top: 6px; }
.members i { grid-column: 1 / -1; height: 4px; border-radius: 2px; }
.scroll { overflow-x: auto; border: 1px solid var(--rule); border-radius: 8px; background: var(--card); }
table { width: 100%; border-collapse: collapse; font-size: 14px; font-variant-numeric: tabular-nums; }
th, td { padding: 7px 12px; text-align: left; white-space: nowrap; }
td { border-top: 1px solid var(--rule); }
.number { text-align: right; }
@media print { body { background: none; } * { print-color-adjust: exact; } .scroll { overflow: visible; } }
)";

}  // namespace allot
