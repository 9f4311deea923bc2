import { h } from './dom.js';

const ENTITIES = { '&amp;': '&', '&lt;': '<', '&gt;': '>' };
const TAGS = { '*': 'strong', _: 'em', '~': 's' };
const EMOJI = {
  red_circle: '🔴',
  large_orange_circle: '🟠',
  large_yellow_circle: '🟡',
  large_green_circle: '🟢',
  white_circle: '⚪',
  white_check_mark: '✅',
  warning: '⚠️',
  x: '❌',
  zzz: '💤',
  eyes: '👀',
  wrench: '🔧',
  hourglass_flowing_sand: '⏳',
};

const INLINE =
  /`(?<code>[^`\n]+)`|<(?<angled>[^<>\n]+)>|:(?<emoji>[a-z_]+):|(?<![\p{L}\d])(?<mark>[*_~])(?<inner>(?=\S)(?:`[^`\n]*`|[^`\n])+?)(?<=\S)\k<mark>(?![\p{L}\d])/gu;

const decode = (text) => text.replace(/&(amp|lt|gt);/g, (entity) => ENTITIES[entity]);

/** Slack's mrkdwn as nodes. `names` maps the ids of people, groups and channels to what they are called. */
export function mrkdwn(text, names) {
  return text.split(/\n?```\n?([\s\S]*?)\n?```\n?/).map((part, index) => {
    if (index % 2) return h('pre', {}, decode(part));
    return part.split(/((?:^(?:>|&gt;).*\n?)+)/m).map((piece, quoted) => {
      if (quoted % 2 === 0) return inline(piece, names);
      return h('blockquote', {}, inline(piece.replace(/^(>|&gt;) ?/gm, '').trimEnd(), names));
    });
  });
}

function inline(text, names) {
  const nodes = [];
  let done = 0;
  for (const match of text.matchAll(INLINE)) {
    const { code, angled, emoji, mark, inner } = match.groups;
    nodes.push(decode(text.slice(done, match.index)));
    if (code) nodes.push(h('code', {}, decode(code)));
    else if (angled) nodes.push(reference(angled, names));
    else if (emoji) nodes.push(Object.hasOwn(EMOJI, emoji) ? EMOJI[emoji] : match[0]);
    else nodes.push(h(TAGS[mark], {}, inline(inner, names)));
    done = match.index + match[0].length;
  }
  return [...nodes, decode(text.slice(done))];
}

function localTime(date) {
  const isToday = date.toDateString() === new Date().toDateString();
  const day = isToday ? 'today' : date.toLocaleDateString([], { month: 'short', day: 'numeric' });
  return `${day} at ${date.toLocaleTimeString([], { hour: 'numeric', minute: '2-digit' })}`;
}

function reference(angled, names) {
  const [target, label] = decode(angled).split('|');
  if (target.startsWith('!date')) return localTime(new Date(target.split('^')[1] * 1000));
  const [, sign, id] = /^(@|#|!subteam\^|!)(.*)$/.exec(target) ?? [];
  if (sign) return h('span', { className: 'mention' }, `${sign === '#' ? '#' : '@'}${names[id] ?? id}`);
  const [, channel, seconds, fraction] = /\/archives\/(\w+)\/p(\d+)(\d{6})/.exec(target) ?? [];
  if (channel) return h('a', { href: `#${channel}/${seconds}.${fraction}` }, label ?? target);
  if (!/^https?:/.test(target)) return label ?? target;
  return h('a', { href: target, target: '_blank', rel: 'noreferrer' }, label ?? target);
}
