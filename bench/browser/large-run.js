// A made-up run file, for trying the map with many points.

/**
 * Copies a run's sentences until there are `size`, each near its original on the map.
 * @param {any} run a run file in which every sentence is on the map
 * @param {number} size
 * @returns {object}
 */
export function largeRun(run, size) {
  /** @type {(list: any[], change: (item: any, index: number) => any) => any[]} */
  const copies = (list, change) => Array.from({ length: size }, (_, index) => change(list[index % list.length], index));
  /** @type {(item: any) => any} */
  const same = (item) => item;
  /** @type {(place: {at: number[]}, instance: number) => object} */
  const beside = ({ at: [x, y] }, instance) => ({ instance, at: [x + 1.5 * Math.sin(instance * 12.9898), y + 1.5 * Math.sin(instance * 78.233)] });
  const events = run.events
    .filter((event) => event.labelled)
    .map(({ labelled: { epoch, clusters, confidence, map } }) => ({
      labelled: { epoch, clusters: copies(clusters, same), confidence: copies(confidence, same), map: copies(map, beside) },
    }));
  const sentences = copies(run.sentences, (sentence, index) => ({ ...sentence, text: `${sentence.text} (copy ${index})` }));
  return { ...run, settings: { ...run.settings, explain: false }, sentences, events, known: [], findings: null, geometry: null };
}
