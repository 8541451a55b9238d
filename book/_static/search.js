// Searches the passages that book/_ext/passages.py lists, on Sphinx's page and with its stemmer.
{
  const SHOWN = 50;
  const WEIGHTS = { name: 3, heading: 3, prose: 2, solution: 1, code: 0 };
  const WORD = /[\p{L}\p{N}]+/gu;
  const MATHS = /(\\\(.*?\\\))/;
  const stemmer = new Stemmer();
  const stems = new Map();

  // Without case or accents, and with the package under the name that the book gives it.
  const plain = (text) =>
    text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase().replaceAll("rbm_tutor.", "rt.");
  const wordsOf = (text) => plain(text).match(WORD) ?? [];
  const stem = (word) => stems.get(word) ?? stems.set(word, stemmer.stemWord(word)).get(word);
  // A word fits a term with the same stem, or one that was left unfinished.
  const fits = (word, term) => stem(word) === stem(term) || (term.length > 3 && word.startsWith(term));
  const count = (words, terms) => terms.filter((term) => words.some((word) => fits(word, term))).length;
  const phrase = (words) => ` ${words.map(stem).join(" ")} `;

  function parse(query) {
    const words = wordsOf(query);
    const telling = words.filter((word) => !stopwords.includes(word));
    // A name from the code, such as rt.data.load, has to occur as it is.
    const names = plain(query).match(/\w+(?:[._]\w+)+/g) ?? [];
    return { terms: telling.length ? telling : words, names, whole: phrase(words), spaced: /\S\s+\S/.test(query) };
  }

  // 0 unless the passage has a term, and its heading has all those that it lacks.
  function score({ kind, heading, text, bold }, { terms, names, whole, spaced }) {
    const words = wordsOf(text);
    const found = count(words, terms);
    if (!found || count([...words, ...wordsOf(heading)], terms) < terms.length) return 0;
    if (!names.every((name) => plain(text).includes(name))) return 0;
    const marks = [
      found === terms.length,
      phrase(words).includes(whole),
      phrase(wordsOf(bold)).includes(whole), // the book sets a term in bold where it defines it
      kind === "name" && !spaced && phrase(words).endsWith(whole),
    ];
    return 1 + WEIGHTS[kind] + 2 * marks.filter(Boolean).length;
  }

  // The sentence or line with the most terms, and the next. A heading gives way to what follows it.
  function extract(passage, next, { terms, names }) {
    const { kind, text } = passage.text === passage.heading && next ? next : passage;
    const parts = text.split(kind === "code" ? "\n" : /(?<=[.?!]) (?=[A-Z])/);
    const counts = parts.map(
      (part) => count(wordsOf(part), terms) + names.filter((name) => plain(part).includes(name)).length,
    );
    const first = counts.indexOf(Math.max(...counts));
    const chosen = parts.slice(first, first + 2).join(kind === "code" ? "\n" : " ");
    const element = document.createElement(kind === "code" ? "pre" : "p");
    element.className = "context";
    for (const piece of chosen.split(MATHS)) {
      for (const word of MATHS.test(piece) ? [piece] : piece.split(/([\p{L}\p{N}]+)/u)) {
        const marked = !MATHS.test(word) && count(wordsOf(word), terms);
        element.append(marked ? make("mark", { textContent: word }) : word);
      }
    }
    element.normalize();
    return element;
  }

  const make = (tag, properties) => Object.assign(document.createElement(tag), properties);

  Search.query = (text) => {
    const query = parse(text);
    const hits = Object.entries(PASSAGES)
      .flatMap(([page, all]) => all.map((passage, i) => ({ page, all, i, score: score(passage, query) })))
      .filter((hit) => hit.score)
      .sort((a, b) => b.score - a.score);
    for (const { page, all, i } of hits.slice(0, SHOWN)) {
      const trail = new Set([all[0].text, all[i].heading]);
      if (all[i].kind === "solution") trail.add("A solution");
      const link = make("a", { href: `${page}#${all[i].id}`, textContent: [...trail].join(" › ") });
      Search.output.appendChild(make("li")).append(link, extract(all[i], all[i + 1], query));
    }
    Search.stopPulse();
    Search.title.textContent = "Search results";
    const found = `${hits.length || "no"} passage${hits.length === 1 ? "" : "s"}`;
    const rest = hits.length > SHOWN ? ` Here are the best ${SHOWN}. Add a word to narrow them down.` : "";
    Search.status.textContent = `Search finished: ${found} found.${rest}`;
    window.MathJax?.startup?.promise.then(() => MathJax.typesetPromise([Search.output]));
  };
}
