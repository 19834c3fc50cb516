// Thirty days of costs as a small picture, for a tooltip.

import { ColorThemeKind, window } from "vscode";

const BAR_WIDTH = 7;
const HEIGHT = 40;

/** Markdown. An image can't use the theme's colours, so it has a shade for light themes and one for dark. */
export function costChart(daily: number[]): string {
  const { kind } = window.activeColorTheme;
  const isLight = kind === ColorThemeKind.Light || kind === ColorThemeKind.HighContrastLight;
  const most = Math.max(...daily, Number.MIN_VALUE);
  const bars = daily.map((cost, day) => {
    const height = cost > 0 ? Math.max(3, Math.round((cost / most) * HEIGHT)) : 1;
    const size = `width="${String(BAR_WIDTH - 1)}" height="${String(height)}"`;
    return `<rect x="${String(day * BAR_WIDTH)}" y="${String(HEIGHT - height)}" ${size}/>`;
  });
  const size = `width="${String(daily.length * BAR_WIDTH)}" height="${String(HEIGHT)}"`;
  const svg = `<svg xmlns="http://www.w3.org/2000/svg" ${size} fill="${isLight ? "#005fb8" : "#4daafc"}">${bars.join("")}</svg>`;
  return `![The cost of each day](data:image/svg+xml;base64,${Buffer.from(svg).toString("base64")})`;
}
