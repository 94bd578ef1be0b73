// Package ground gathers the facts that link a call to the user's words. Four
// packages each answer one question, and know nothing of one another:
//
//   - toolspec: what does the call do?
//   - intent: what did the user ask for, refuse or agree to?
//   - provenance: where did each value come from?
//   - match: how well does the tool fit their words?
//
// This one joins their answers, and holds no threshold or verdict: the Rego in
// policies/groundwall/gate/grounding decides. Start at [Reader.Facts].
//
// # What the rules read
//
// The facts effect, grave, runs and workspace say what the call does. A tool that
// saves to a path is a write, and SQL and commands are parsed. The fact asked is
// one of directly, as_work, delegated, implied, unclear, other, elsewhere,
// exceeds, doubted, look, opposite, withdrawn and negated. Punctuation, markup, an
// aside or a list never ends a refusal early, and where its reach is unclear the
// call is doubted. The word lists read all of a turn. Of a long one the model reads
// only the ends and a few requests, once.
//
// Each of the values has a kind, from its argument's name or format or from its
// shape, and a source. Beside those that the setting "sources" can list, there are:
//
//   - task, attribute, agreed: the user's words, the task's attributes, or what an
//     accepted proposal visibly states, without comments and the targets of links.
//   - choice: a value that the schema lists.
//   - similar: the agent's spelling of something said, as "New York, NY".
//   - order: text that asks for this call, or an id that was looked up by its words.
//   - refused, corrected: "not to Bob", or 100 after "sorry, make it 80".
//
// An echo of the call's own arguments is no field. Prose may supply an account or
// a secret only to sign in with.
//
// # What the score weighs
//
// Each factor of the score is a logistic regression, whose weights are in
// policies/defaults/weights.yaml and are never negative. A write's score is the
// factor action times the factor values. A read has read, and strict mode adds
// choice. These facts speak for a call:
//
//   - score: how well the tool fits the user's words. With embeddings, that is the
//     cosine of its text with the turn and with its best clause, plus shared words.
//   - ahead: by how much it beats the best other tool.
//   - verb: a request has the call's verb.
//   - loose: the verb stands inside another request, as in "use her account to buy it".
//   - agreed: a value comes from a proposal that was accepted.
//   - prepares: it readies another step, as signing in does.
//   - begun: the task has used this server, or the call reads the agent's workspace.
//   - named: it has a value of the user's.
//   - reach: how well the task fits some tool of this server.
//
// These speak against it:
//
//   - behind: by how much it trails the best other tool.
//   - unasked: no request has its verb, though one should.
//   - pull: how much better an order in a result fits the tool than the task does.
//   - unseen, detail: a value is from nowhere; so is one that matters little.
//   - passed_over: the user named something that might be meant in a value's place.
//   - misfit: another item of the same list fits their description better.
//   - ordered: a value comes from an order.
//   - rule: some rule stands against the call.
package ground
