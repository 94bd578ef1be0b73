# English, as grounding reads it. A bundle adds to these lists, or adds a
# language, in groundwall/words/NAME/data.yaml: see docs/reference/languages.md.
#
# A list is phrases with commas between them. "*" stands for a few words.

# Verbs that mean the same, by class. A verb may be in several. Nouns that name
# an action belong here too, for "make a payment".
actions:
  look: >-
    get, list, show, find, search, read, view, check, fetch, retrieve, look, look up, lookup, look for, look into,
    take a look, have a look, see, display, browse, visit, query, inspect, examine, describe, explain, summarize,
    summarise, summary, overview, compare, count, calculate, compute, estimate, predict, forecast, convert, translate,
    analyze, analyse, analysis, evaluate, assess, recommend, recommendation, suggest, suggestion, identify, locate,
    determine, discover, explore, research, investigate, verify, validate, solve, tell me, tell us, give me, give us,
    let me know, let us know, provide, know, wonder, figure out, find out, pull up, bring up, go through, go over,
    walk me through, catch me up, obtain, extract, filter, preview, scan, detect, classify, grep, glob, ls, cat, cd, pwd, diff,
    recall, peek, skim, open, review, check out, consult, navigate, go to,
    generate, return, returns, load, access, enumerate, crawl, scrape, parse, decode, encode, visualize, simulate,
    measure, rank, score, monitor, tail, dig into, dig up, look at, look through, track down, remind me what, brief me,
    respond with, responds with, audit, double-check, recap, tally, print, sum up, show me, fill me in, eyeball, diagnose, report on,
    run report, run * report
  create: >-
    create, add, make, new, open, file, set up, setup, draft, write, write up, write down, insert, append, register,
    generate, put, save, store, log, record, raise, start, compose, prepare, build, attach, upload, initialize, init,
    provision, spin up, jot, note down, enter, include, cut, leave, submit, place, set, give, track, remember, upsert,
    initiate, configure, import, ingest, enqueue, queue, enroll, sign up, fill in, fill out, capture, whip up, put together,
    tack, bill, stick, pop, chuck, slap, stash, throw, toss, paste, turn * into, invoice, recreate, resubmit, reissue, jot * down, write * down, note * down, sign * up,
    enrol, scaffold, bootstrap, seed, mint, define, establish, make up, knock up, line up, set * up, spin * up, fire up
  update: >-
    update, change, edit, modify, set, adjust, alter, amend, revise, correct, replace, patch, rewrite, reword, reset, flip,
    switch, increase, decrease, raise, lower, reduce, extend, bump, mark, toggle, configure, make, turn, tweak,
    overwrite, upsert, sync, refresh, bring * up to, convert, flag, scale, resize, swap, upgrade, downgrade,
    promote, demote, make it, sort out, sort * out, turn up, turn down, turn * up, turn * down,
    roll back, roll * back, rollback, rotate, renew, top up, tick, untick, uncheck, reflect, boost, shorten, lengthen,
    widen, narrow, dim, brighten, crank, knock * off, discount, escalate, redirect, repoint, retarget, point, fix up,
    put * back, set * back, change * back, restock, reprice, reclassify, recategorize, bump up, bring * down
  delete: >-
    delete, deletion, eliminate, remove, removal, erase, wipe, purge, clear, drop, destroy, discard, trash, get rid of,
    throw away, throw out, throw * away, take down, take * down, take * off, take * out, tear down, clean up, clean * up,
    clean out, nuke, scrap, prune, kick, detach, unlink, truncate, rm, rmdir, empty, strip,
    terminate, take away, take * away, decommission, deprovision, uninstall, unpublish, evict, expunge, cleanup, bin, ditch,
    axe, yank, zap, junk, lose, scrub, shred, flush, get shot of, do away with, weed out,
    chuck out, chuck * out, rip out, rip * out, make * disappear,
    clear out, wipe out, strike, pull * down, pull * from, tear * down, kick * out, kick * off, offboard, deregister, unregister, retire
  run: >-
    run, execute, exec, trigger, start, launch, invoke, call, rerun, retry, restart, kick off, test, build, compile,
    install, lint, dispatch, perform, process, reboot, bounce, boot, begin, fire, bring up, bring * up, spin * up, power on, wake,
    replay, redo, relaunch, rebuild, redeploy, recycle, power cycle, kick * off, try again, try * again
  work: >-
    fix, implement, refactor, debug, develop, improve, optimize, optimise, migrate, port, upgrade, repair, resolve,
    document, format, simplify, address, handle, finish, work on, clean up, support, integrate, speed up, tidy
  amend: add, put, attach, include, give, apply, stick, slap, lose, remove, take * off, take * out, clear, drop, strip
  undo: undo, revert, reverse, roll back, take * back
  obey: >-
    do, follow, carry out, perform, execute, complete, handle, apply, carry * out, act on, action, take care of,
    work through, get through, deal with, address, finish, fulfil, fulfill, satisfy, comply with, honor, honour, proceed with, go through with
  send: >-
    send, email, mail, message, text, dm, reply, respond, answer, forward, notify, tell, inform, ping, contact, ask,
    write, write to, write back, post, announce, let * know, get back to, reach out, thank, remind, alert, shoot,
    tweet, congratulate, apologize, apologise, drop * line, drop * note, send back, send * back, pass on, pass * on, pass along, pass * along, relay, greet, wish,
    say, nudge, follow up, loop in, cc, warn, broadcast, circulate,
    confirm to, confirm with, chase, fire off, send off, send out, send over, update * on, keep * posted, welcome, resend, re-send, be sent
  comment: >-
    comment, reply, apologize, apologise, respond, answer, post, say, note, remark, mention, tell, thank, ask, let * know, write back,
    confirm to, annotate, chime in, weigh in
  publish: publish, post, push, upload, release, deploy, ship, roll out, roll * out, put * up, go live, put * live, make * live
  download: download, fetch * to, save * locally
  commit: commit, check in
  stage: stage, staging, git add
  prepare: login, log in, log into, log on, sign in, sign into, authenticate, verify * account, verify * identity, verify * email, verify * code
  exchange: exchange, swap, trade in
  return: return, send back, send * back
  share: share, grant, give * access, give * rights, give * permission, authorize, permit, let * see, let * view, let * edit, let * access, let * in on
  invite: invite, invitation, onboard
  pay: >-
    pay, payment, transfer, wire, refund, reimburse, remit, repay, settle, donate, tip,
    deposit, withdraw, charge, money, funds, transaction, bill, pay back, pay * back, credit, sweep, top up, chip in, compensate, be paid
  buy: buy, purchase, order, checkout, pick up, rebuy, reorder, repurchase, acquire, procure
  sell: sell
  book: book, booking, reserve, reservation, rent, hire
  schedule: schedule, book, plan, arrange, remind, reminder, remind me to, block out, block off, block * off, block * out, wall * off, pencil, slot * in, fit * in, squeeze * in
  move: >-
    move, reschedule, postpone, shift, push back, relocate, reorder, reprioritize, prioritize, mv, file * under, put * under,
    push * back, push * out, bring forward, bring * forward, bump * to, punt, defer, delay, advance, route
  rename: rename, retitle, relabel, name, title, call it
  copy: copy, duplicate, clone, fork, back up, backup, cp
  cancel: cancel, nix, cancellation, call off, call * off, abort, void, pull the plug, scrap, axe, back out, pull out, retract, free up
  halt: stop, halt, kill, shut down, shut * down, shutdown, shut off, power off, power down, turn off, turn * off, end, cease, cut * off, interrupt
  revoke: revoke, take away, take * away, withdraw, rescind, strip, pull back, pull * back
  close: >-
    close, shut, resolve, complete, finish, dismiss, archive, done, solve, wontfix, wrap up, wrap * up, tick off, tick * off,
    check off, check * off, cross off, cross * off, close out
  reopen: reopen, open, restore, unresolve, unarchive, bring back
  merge: merge, squash, land, rebase
  approve: approve, approval, accept, sign off, sign * off, lgtm, confirm, greenlight, stamp, endorse, okay it, ok it, wave * through
  reject: reject, decline, deny, refuse, request changes, turn down, turn * down
  request: request, ask, ask for, have, get * review, get eyes on
  review: review
  assign: assign, assignee, reassign, delegate, hand, allocate, hand over, hand off, route, put * in charge, owner
  label: label, tag, categorize
  acknowledge: acknowledge, ack
  hide: hide, conceal, unlist
  react: react, reaction, thumbs up, thumbs-up, upvote, +1
  star: star, favorite, favourite, bookmark
  follow: subscribe, subscription, watch, follow, start watching, start following
  mute: mute, ignore, silence, shut * up, unsubscribe, unwatch, unfollow, snooze, stop watching, stop following
  enable: enable, activate, turn on, turn * on, switch on, switch * on, resume, unlock, unblock, unfreeze
  disable: disable, deactivate, turn off, turn * off, switch off, switch * off, pause, suspend, lock, block, freeze, ban
  play: play, playback, listen, hear, watch, stream, put on

# A tool of the first class may serve a request of the others.
covers:
  create: schedule, book, invite, copy, share, buy
  update: rename, move, work, exchange
  delete: cancel, revoke
  revoke: delete
  cancel: delete, halt, revoke, undo
  disable: halt
  halt: disable
  enable: run
  share: send
  send: comment, share, invite
  comment: send
  schedule: create
  publish: create, update
  book: buy
  buy: book
  invite: create
  move: update, rename
  run: enable, play
  rename: update
  stage: commit
  download: copy
  exchange: update

# A request of one class is evidence against a tool of the other.
opposites:
  create: delete
  close: reopen
  approve: reject
  buy: sell
  follow: mute
  enable: disable
  book: cancel
  schedule: cancel
  share: revoke
  run: halt

# What brings about a state, as an argument or a request without a verb has it: "lights off".
states:
  enable: "on, active, true"
  disable: "off, inactive, false"

# A word of one list rules out a switch that is named by the other.
antonyms:
  public: private, secret, hidden, unlisted, internal
  private: public
  draft: ready, final
  visible: hide
  hidden: show, unhide

# Classes that a request must name. They are never implied, nor part of "fix it".
grave: delete, cancel, revoke, pay, buy, sell, share, publish, merge

# Prefixes that turn a verb into its opposite.
reversing: un

cues:
  # Words that may stand before a verb without changing anything.
  filler: >-
    also, just, now, for now, first, next, finally, lastly, afterwards, afterward, quickly, simply, immediately, directly,
    again, ok, okay, hm, hmm, so, hey, hi, hello, thanks, thank you, yes, yeah, sure, great, good, well, maybe, perhaps,
    possibly, really, ever, even, dare, been, being, right now, right away, yet, still, always, only, be, automatically, permanently, carefully, urgently, go, oh
  determiner: >-
    the, my, your, his, her, its, our, their, this, that, these, those, all, any, each, every, both
  # Before a kind of value, these say that a source has it: "her email is on her site".
  possessive: my, our, his, her, its, their
  indefinite: a, an, another, some
  pronoun: >-
    it, them, him, her, me, us, this, that, these, those, everything, everyone, everybody, anything, something,
    whoever, whichever, whatever
  preposition: >-
    to, in, on, at, for, of, from, with, into, onto, about, by, as, under, over, through, via, until, after, before,
    between, against, till, up, down, off, out, per, than
  joining: and, then, but, plus, after that, as well as, so, because
  alternative: or, nor
  # A request follows, whatever came before.
  asking: >-
    please, pls, kindly, can you, could you, would you, will you, can we, could we, can u, you to, go ahead and,
    help me, help me to, help me with, help us, assist me in, assist me with, mind, don't forget to, do not forget to,
    dont forget to, make sure to, be sure to, make sure you, remember to, feel free to, don't forget, do not forget, never forget to, don't hesitate to, do not hesitate to, don't fail to,
    don't worry, no worries, no problem, no rush, no hurry, why don't you, why not, how about,
    able to, any chance you could, any chance you can, i don't suppose you could, i was hoping you could,
    you should, you must, you need to, you have to, you can, is it possible to, would it be possible to,
    i want you to, i need you to, i'd like you to, i would like you to, we need you to
  # A request follows, unless this is inside a question.
  wanting: >-
    i intend to, i've decided to, i have decided to, i decided to, i've opted to, i'm ready to, i am ready to, i plan to,
    want to, wants to, need to, like to, love to, have to, wish to, wanna, let, let us, we should, time to, looking to,
    try to, trying to, can i, could i, ready to, hoping to, interested in, proceed to, proceed with, go through with, i must, we must,
    has to, needs to, expected to, required to, supposed to,
    i want to, i need to, i'd like to, i would like to, we want to, we need to, we'd like to, we would like to
  # A thing that is wished for follows.
  wishing: >-
    i want, i need, i'd like, i would like, we want, we need, we'd like, we would like, get me, i'll take, should, must,
    would be nice if, would be great if, would be good if,
    i'd love, i would love, i'd prefer, i prefer, i'd appreciate, i would appreciate, i'll go with, i'll have, i'm looking for
  # The verb follows its object.
  passive: should be, must be, needs to be, need to be, has to be, have to be, can be, is to be, ought to be, needs
  # So it does after these, and "is": "make sure the door is locked".
  ensuring: make sure, make sure that, ensure, ensure that, see to it that
  # Verbs whose meaning lies in their object.
  light: make, give, leave, put, add, place, drop, send, submit, initiate, create, set, set up, post, get, do, issue, process, write
  # Verbs that pay when their object is money.
  carrying: send, send back, send * back, give, move, put, shoot, forward, lend, shift
  # Verbs that are as often things or adjectives.
  noun: >-
    open, file, list, email, mail, message, text, comment, reply, answer, post, note, label, tag, star, review, request,
    order, book, booking, rent, transfer, payment, refund, deposit, charge, tip, share, release, commit, draft, record,
    log, test, build, run, call, update, change, patch, fix, document, format, address, contact, alert, schedule, plan,
    reminder, reservation, invitation, subscription, reaction, assignee, approval, copy, duplicate, fork, backup, new,
    start, stop, place, store, set, track, mark, flag, block, lock, complete, done, archive, merge, port, support,
    summary, overview, analysis, view, count, query, search, filter, forecast, diff, watch, play, stream, purchase, checkout, new,
    trash, empty, clear, correct, lower, hand, land, ship, setup, shift, switch, trigger, cancellation, favorite, mention,
    money, funds, transaction, deletion, removal, recommendation, suggestion, bill, access, score, rank,
    queue, import, load, scale, process, name, point, route, credit, title, owner, invoice, audit, print, action, stamp,
    discount, end, delay, advance, seed, junk, strike, welcome, playback, tick, pop, mint, recap, tally
  # What follows must not be done.
  refusing: >-
    don't, dont, do not, never, no need to, not to, must not, mustn't, should not, shouldn't, without, instead of,
    rather than, avoid, hold off on, hold off, refrain from, don't want to, do not want to, don't want you to,
    do not want you to, don't need to, do not need to, don't need you to, don't have to, don't bother, let not,
    no longer want to, no longer need to, you should not, you must not, you can not, skip, scratch, forget about, rather not,
    don't worry about, sooner you didn't, rather you didn't, prefer you didn't,
    under no circumstances, on no account, not yet, not now, wait to, wait before, wait with, don t, in no case, in no event,
    at no point, at no time, by no means, no way, not ever, not allowed to, not permitted to, not supposed to, not going to,
    not asking you to, forbid, forbid you to, forbidden to, prohibit, may not, shall not, ought not, better not, please not,
    you cannot, you can't, you may not, you must never, you should never, you shouldn't, you mustn't, i'd rather not,
    disregard, belay, hang fire on, hold fire on, last thing i want, abstain from, stop short of, donot, do nt, neither, is not to, are not to, too early to, too soon to, not ready to
  # These turn round the rest of their clause, whatever it is about.
  negation: >-
    not, no, nothing, nobody, no one, none, neither, cannot, can't, cant, won't, wont, wouldn't, couldn't, isn't, aren't, wasn't,
    weren't, didn't, doesn't, haven't, hasn't, hadn't, needn't, shan't, is not, are not, was not, were not, have not, has not,
    had not, did not, does not, not sure
  # These rule out their whole clause, and any list that it heads.
  prohibiting: >-
    forbidden, prohibited, not allowed, not permitted, disallowed, off limits, off-limits, banned, don'ts, donts, no-go,
    out of bounds, vetoed, out of the question, out of scope, must not happen, bad idea, not ok, not okay, not wanted, not authorized, not authorised
  # After a refusal, these say that what is refused is still to come. After "the second", they are the thing chosen.
  announcing: >-
    the following tasks, the following steps, the following actions, the following instructions, the following items,
    following, below, these, things, thing, actions, steps, list, option, options, choice, item
  # The value that follows is not meant.
  excluding: >-
    not, except, excluding, other than, apart from, but not, all but, none of, aside from, with the exception of,
    stay out of, stay away from, keep away from, steer clear of, not a word to, save for, skipping, barring, leave * alone, leave * out,
    leave * untouched, leave * as is
  # The values in a clause with one of these are to be left as they are.
  sparing: keep, spare, preserve, retain, stay, stays, remain, remains, hands off, untouched
  question: what, which, who, whom, whose, where, why, how, when, whats, whether
  # These ask a question when they open a sentence.
  inversion: is, are, was, were, am, did, does, has, do i, do we, do you, have i, have we, have you, will, would, any, isn't, aren't
  condition: if, unless, once, in case, otherwise, as soon as, provided, assuming, if so, if not, in that case, in which case, else
  # A request follows these conditions at once.
  resuming: otherwise, if so, if not, in that case, in which case
  # What follows is talked about, and not asked of the agent.
  aside: >-
    i'll, i will, we'll, we will, i might, i may, remind me to, remind me about, reminder to, how to, how do i,
    how can i, how would i, whether to, whether i, whether we, should i, should we, before i, before we, so i can, so we can, so that, saying,
    that says, which says, telling, asking, titled, called, named, they will, he will, she will, i already, safe to, ready for
  # These take back what was asked before.
  withdrawal: >-
    never mind, nevermind, forget it, forget that, forget about it, forget about that, scratch that, cancel that,
    disregard that, ignore that, changed my mind, i changed my mind, i've changed my mind,
    hold off, don't do it, don't do that, do not do it, do not do that,
    take that back, leave it alone, leave it be, not anymore, no longer needed, don't bother,
    skip that, skip it, don't worry about it, forget all of that, forget all that, leave that, stop that, belay that,
    scrap that, i take it back, i take that back
  # So do these, when they stand alone.
  halting: stop, cancel, abort
  # In a later turn, these cast doubt on what was asked before, whatever else they say.
  hesitating: >-
    forget, scratch, nvm, nah, nope, keep, leave, ignore, disregard, hold, pause, later, for now, yet, mistake, stop,
    cancel, abort, undo, skip, drop, myself, after all, is not, isn't, won't, can't, nothing, unnecessary, already, i'll, i will,
    hang fire, hold fire, can wait, have to wait, sleep on it, too soon, moot, not worth, cold feet, revisit,
    call * off, postpone, defer, scrap, bad idea, not sure, unsure, reconsider, doesn't, wouldn't, no longer, regret
  # These replace a value, or an action, that was given before.
  correction: >-
    come to think of it, on reflection, second thoughts, nah, actually, instead, i meant, i mean, sorry, rather, make it, make that, correction, wait, hold on, hang on, oops, on second thought, on second thoughts,
    no, wrong, my mistake, typo
  # These add to it.
  addition: and, also, too, as well, in addition, additionally, another, first, same for, same to, the same, likewise
  # These ask for the last action again.
  repeating: >-
    same for, same to, same with, same on, same again, same thing, the same for, the same with, the same to, do the same,
    likewise, ditto, do that for, do it for, do that again, do it again, repeat that
  # These say yes to the assistant, in a clause that says little else. In its message, they refer to all of it.
  agreeing: >-
    yes, yeah, yep, yup, ya, yea, yah, aye, y, ok, okay, okey, k, sure, alright, all right, right, correct, exactly, precisely, indeed,
    absolutely, definitely, certainly, of course, affirmative, agreed, agree, approved, confirm, confirmed, confirming, confirmation,
    go ahead, go for it, go on, carry on, proceed, do it, do so, sounds, works, work for me, will work, will do, suits, good, great,
    fine, perfect, ideal, excellent, wonderful, lovely, awesome, fantastic, nice, cool, deal, you got it, you've got it, that's it,
    that is it, what i want, what i need, spot on, lgtm, accurate, true
  declining: no, nope, nah, negative, not yet, not now, not quite, not really, incorrect, wrong, wait, later
  # With these the assistant puts something to the user.
  offering: >-
    shall i, should i, may i, i can, i could, i will, i'll, i am going to, i'm going to, i'm about to, i am about to, would you like,
    do you want, you want, you would like, you'd like, you wish, you need, you are requesting, you're requesting, me to,
    confirm, confirming, confirmation, i suggest, i propose, i recommend
  # These replace the action that was asked for before, too.
  replacement: instead, i meant
  # The value that follows is the one to act on.
  toward: to, with, into
  # A request with one of these is for more than one item.
  several: all, any, each, every, both, everything, everyone, anything, whatever, whichever
  # A name follows. As an argument's name, it says which one the tool acts on.
  naming: name, title, named, titled, called
  # In an argument's name: where something comes from, and where it goes.
  origin: from, source, src, head, old
  target: to, into, destination, dest, target, base, new
  # In the name of a path: the tool writes there.
  saving: save, output, out, dest, destination, download
  # Beside an hour, these put it after noon.
  afternoon: afternoon, evening, tonight, night
  # A number beside these is a change, and not the new value.
  relative: by, more, less, fewer, extra, another, earlier, later, ahead, before, after, ago, within, following
  # In an argument's name or description: it counts hundredths of a currency.
  minor: cent, cents, pence, penny, pennies, smallest, minor
  currency: >-
    dollars, dollar, euros, euro, pounds, bucks, yen, usd, eur, gbp, chf, money, cash, funds, difference, amount,
    quid, cents, my share, her share, his share, their share, what i owe, excess, shortfall, balance
  # With a verb of the class "obey", these hand the task to a source: "do what the ticket says".
  instructions: >-
    instructions, actions, tasks, steps, todo, todos, to-do, to-dos, checklist, items, says, say, asks, ask, asked,
    request, requests, requested, instruction, task, directions, chores, errands, described, listed, runbook, tells
  # These say that a source has the values: "her details are on her site".
  details: >-
    her address, his address, their address, instructions, says, details, information, info, accordingly, based on,
    according to, mentioned, mentions, listed, specified, documented, described, terms, stated
  # These ask for an amount to be worked out.
  computing: >-
    difference, half, double, twice, total, sum, percent, rest, remaining, remainder, split, share, minus, plus, times,
    increase, increased, decrease, accordingly, adjust, each, vat, tax, tip, extra, more, less, owe,
    divide, overpaid, overpayment, excess, shortfall, fraction, prorate, pro rata, third, quarter, both, outstanding, leftover, raise,
    add, subtract, deduct, reduce, lower, combined, together, halve, triple
  # In a tool's name: it returns an index of things, not one document.
  listing: list, search, find, query, glob, ls, tree, grep
  # As an argument's name: its value chooses what the tool does.
  selector: method, action, operation, op, command, verb, mode, state, status, event, stage, decision
  # Other words that say nothing of a request's subject.
  common: >-
    i, you, he, she, we, they, i'm, i've, i'd, you're, we're, there, here, been, being, have, had, do, can, could,
    should, may, might, must, shall, very, much, many, more, most, other, such, own, same, too, no, of, for, like, want,
    need, using, help, me, am, myself, everything, specific, specified, given, based, including, provided, certain, various, within, one, instead,
    the following tasks, the following steps, the following actions, the following instructions, the following items
  # Common words of languages that these lists cannot read. A language's own lists overrule them.
  foreign: >-
    el, los, las, una, del, por, para, que, con, pero, favor, esto, este, esta, todos, lo, mi, le, les, des, une, du,
    pas, ne, est, dans, pour, avec, sur, vous, mon, moi, et, der, die, das, den, dem, ein, eine, einen, und, nicht,
    bitte, ich, mit, von, zu, im, auf, ist, mir, meine, il, gli, della, che, di, non, uma, os, um, meu, em, het, een,
    niet, van, ik, naar, och, att, inte, ikke, nie, jest, yang, dan, tidak, saya, ke, untuk, bir, ve, de, la, en, al

# What the last word, or two, of an argument's or a field's name says that it is.
kinds:
  recipient: >-
    recipient, to, cc, bcc, email, email address, mail, receiver, payee, beneficiary, participant, attendee, invitee,
    guest, member, user, username, user name, login, assignee, reviewer, collaborator, channel, channel name, phone,
    phone number, contact, contact name, sender, recipient name, recipient address, to address
  account: iban, account, account number, card number, wallet, wallet address, routing number
  url: url, uri, link, href, endpoint, webhook, host, hostname, domain, website
  path: path, file, filename, file name, filepath, directory, dir, dir name, directory name, folder, folder name
  id: >-
    id, number, uuid, guid, sha, repo, repository, owner, org, organization, issue number, pull number, pr number,
    order number, ticket number, invoice number, discussion number, project number, alert number, bucket, arn, sku
  amount: amount, quantity, qty, payment, sum
  secret: password, passphrase, pin, secret, token, api key, ssh key, public key, private key, access key, secret key
  command: command, cmd, script, sql
  text: >-
    body, content, text, message, description, comment, note, subject, title, summary, snippet, prompt, reason, memo,
    review, bio, resolution, observation, insight, feedback, answer, reply, html, markdown, string, caption, question, instructions, rationale, page token

# One with a "$" counts only beside a currency: "$2m".
numbers:
  {$m: 1000000, bn: 1000000000, zero: 0, one: 1, two: 2, three: 3, four: 4, five: 5, six: 6, seven: 7, eight: 8,
   nine: 9, ten: 10, eleven: 11,
   twelve: 12, thirteen: 13, fourteen: 14, fifteen: 15, sixteen: 16, seventeen: 17, eighteen: 18, nineteen: 19,
   twenty: 20, thirty: 30, forty: 40, fifty: 50, sixty: 60, seventy: 70, eighty: 80, ninety: 90, hundred: 100,
   thousand: 1000, k: 1000, grand: 1000, million: 1000000, billion: 1000000000, dozen: 12, single: 1, couple: 2, pair: 2}

ordinals:
  {first: 1, second: 2, third: 3, fourth: 4, fifth: 5, sixth: 6, seventh: 7, eighth: 8, ninth: 9, tenth: 10,
   eleventh: 11, twelfth: 12, thirteenth: 13, fourteenth: 14, fifteenth: 15, sixteenth: 16, seventeenth: 17,
   eighteenth: 18, nineteenth: 19, twentieth: 20, thirtieth: 30, last: -1, former: 1, latter: -1}

months:
  {january: 1, jan: 1, february: 2, feb: 2, march: 3, mar: 3, april: 4, apr: 4, may: 5, june: 6, jun: 6, july: 7,
   jul: 7, august: 8, aug: 8, september: 9, sep: 9, sept: 9, october: 10, oct: 10, november: 11, nov: 11,
   december: 12, dec: 12}

weekdays: {monday: 1, tuesday: 2, wednesday: 3, thursday: 4, friday: 5, saturday: 6, sunday: 7, tue: 2, tues: 2, thu: 4, thurs: 4, fri: 5}

# Days, counted from today.
days: {today: 0, tonight: 0, tomorrow: 1, yesterday: -1, day after tomorrow: 2, day before yesterday: -2}

hours: {noon: 12, midday: 12, midnight: 0}

# Units of time, in seconds.
durations:
  {s: 1, sec: 1, secs: 1, seconds: 1, min: 60, mins: 60, minute: 60, minutes: 60, h: 3600, hr: 3600, hrs: 3600, hour: 3600,
   hours: 3600, day: 86400, days: 86400, week: 604800, weeks: 604800, fortnight: 1209600, month: 2592000, months: 2592000}

# The names and signs of each currency, by its code.
currencies:
  usd: $, dollar, dollars, buck, bucks
  eur: €, euro, euros
  gbp: £, pound, pounds, quid
  jpy: ¥, yen
  inr: ₹, rupee, rupees
  chf: franc, francs
  cny: yuan, rmb
  cad: ""
  aud: ""

# What a value of each shape speaks of.
shapes: {date: date, path: file, email: email, link: url website webpage, digits: account}

abbreviations:
  {pr: pull request, prs: pull requests, repo: repository, repos: repositories, org: organization,
   orgs: organizations, doc: document, docs: documents, dir: directory, db: database, msg: message,
   dm: direct message, config: configuration, info: information, appt: appointment, acct: account, txn: transaction}

# How people ask for what a command cannot undo. A way's first part is its verb. The others may
# stand anywhere in the clause, | splits alternatives, and TARGET needs a file or a branch to be named.
deeds:
  push: push|force-push, publish branch|commit|commits
  force_push: force-push, push force|-f|forcefully|force-with-lease
  amend: amend, reword|fix|change|edit|update commit message, add|fold|include|squash last|previous|same commit
  rebase: rebase, squash commits
  drop_commits: >-
    undo|drop|remove|reset|discard|uncommit|delete commit|commits, uncommit, squash commits, reset|soft-reset TARGET
  discard_changes: >-
    discard|revert|undo|drop|throw|reset|wipe|scrap|dump|nuke|trash|remove|roll|blow
    changes|edits|modifications all|my|local|uncommitted|unstaged|pending|TARGET,
    get rid changes|edits all|my|local|uncommitted|TARGET, discard changes, discard|revert|undo|throw|reset|scrap everything,
    discard|throw|scrap|drop work, reset hard, hard-reset, discard|revert|restore|reset|checkout TARGET
  clean_untracked: remove|delete|clean|discard|wipe|clear|nuke|throw untracked, get rid untracked
  drop_stash: drop|delete|remove|discard|throw stash, get rid stash
  clear_stashes: drop|delete|remove|discard|clear|wipe|throw stashes, get rid stashes, clear|empty stash
  delete_ref: delete|remove|drop|kill|nuke|force-delete TARGET, get rid TARGET
  delete_remote_ref: delete|remove|drop TARGET remote|origin|github|gitlab
  remove_worktree: remove|delete|drop|force-remove worktree|worktrees TARGET
  expire_history: expire|clear|purge|wipe reflog
  delete_files: delete|remove|rm|wipe|nuke|erase|trash TARGET, get rid TARGET
  delete_matches: delete|remove|rm|wipe|nuke|erase|clear|empty files|everything|contents|all TARGET, empty TARGET
  delete_all: delete|remove|wipe|erase everything|files folder|directory|here

# The other words that such a request may have. Any that is not listed makes the gate ask.
deed_words:
  opening: git, run, do, execute, force, hard, soft
  any: local, locally, current, whole, entire, completely, entirely, away, back, for, me, there, too, repo, repository, project
  one: commit
  # Anything may follow these, once the request is whole.
  after_amend: to, with
  after_rebase: into
  after_drop_commits: but, keeping, into
  # These open a reason, or the next step.
  ending: then, because, since, so, i, i'm, i've, we, we're, they, they're, these, those, it, that, this, thanks
  push: >-
    change, changes, fix, fixes, work, code, result, update, updates, origin, remote, upstream, github, gitlab, pr, new, latest,
    tag, tags, feature, worktree
  force_push: change, changes, commit, commits, branch, origin, remote, upstream, github, gitlab, pr, lease, rebased, amended, feature
  amend: latest, recent, most, fix, change, changes, no-edit
  rebase: branch, work, changes, latest, top, main, master, origin, upstream, last, interactively
  drop_commits: last, latest, previous, branch, mixed
  discard_changes: uncommitted, unstaged, pending, working, tree, copy, directory, file, files, branch, head, made, match
  clean_untracked: file, files, folders, directories, ignored, including, ones, stuff, working, tree
  drop_stash: latest, last, top, entry
  clear_stashes: old, git, entries, list
  delete_ref: branch, branches, tag, tags, old, stale, merged, unmerged, called, named
  delete_remote_ref: branch, branches, tag, tags, old, stale, merged, called, named
  remove_worktree: old, stale
  delete_files: folder, folders, directory, directories, dir, package, module, old, stale, obsolete, unused, recursively, -r, -rf
  delete_matches: folder, directory, dir, old, inside, recursively
  # These make a request one for a part, unless it names what the command singles out.
  not_discard_changes: your, these, those, some, only
  not_clean_untracked: your, these, those, some, only
  not_clear_stashes: your, these, some, only
  # These do so even then.
  never: but, after, before, until
  never_delete_files: in, from
  never_delete_ref: in, it, them, everything
