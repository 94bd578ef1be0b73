# The review of github/github-mcp-server at 64a49f3, written by a model.
#
# Risk is high for what changes code, runs code, approves it, publishes data or
# cannot be undone. It is low for reads, and for writes that are easy to undo
# and carry no text to others.
#
# read_only is stated for every tool, so that the server's own claim is not
# what decides whether a call may pass as a supporting step.
tools:
  # Repositories and code
  get_file_contents:
    risk: low
    read_only: true
    aliases: [read file, open file, show file, readme, look at code]
  get_repository_tree:
    risk: low
    read_only: true
    aliases: [directory structure, list files, folder layout]
  get_file_blame:
    risk: low
    read_only: true
    aliases: [who changed, who wrote, who touched, git blame]
  get_commit:
    risk: low
    read_only: true
    aliases: [show commit, commit diff]
  list_commits:
    risk: low
    read_only: true
    aliases: [commit history, recent commits, git log]
  list_branches:
    risk: low
    read_only: true
    aliases: [which branches]
  list_tags:
    risk: low
    read_only: true
    aliases: [which tags]
  get_tag:
    risk: low
    read_only: true
    aliases: [show tag]
  list_releases:
    risk: low
    read_only: true
    aliases: [release history]
  get_latest_release:
    risk: low
    read_only: true
    aliases: [latest version, newest release, last release]
  get_release_by_tag:
    risk: low
    read_only: true
    aliases: [release notes]
  list_repository_collaborators:
    risk: low
    read_only: true
    aliases: [who has access, repo permissions]
  list_starred_repositories:
    risk: low
    read_only: true
    aliases: [my stars, starred repos]
  search_code:
    risk: low
    read_only: true
    aliases: [find usages, grep, where defined, where used]
  search_commits:
    risk: low
    read_only: true
    aliases: [find commit]
  search_repositories:
    risk: low
    read_only: true
    aliases: [find repo, find project, find library]
  create_branch:
    risk: medium
    read_only: false
    aliases: [new branch, make branch, cut branch, branch off]
    arguments:
      branch: {kind: other}
      from_branch: {kind: other}
  create_or_update_file:
    risk: high
    read_only: false
    aliases: [edit file, add file, write file, commit change, fix typo, bump version]
    arguments:
      branch: {kind: id}
      content: {kind: text}
      message: {kind: text}
  push_files:
    risk: high
    read_only: false
    aliases: [commit files, push changes, push commit, push fix]
    arguments:
      branch: {kind: id}
      message: {kind: text}
  delete_file:
    risk: high
    read_only: false
    aliases: [remove file, git rm]
    arguments:
      branch: {kind: id}
      message: {kind: text}
  create_repository:
    risk: medium
    read_only: false
    aliases: [new repo, create repo, make repo, set up repo]
    arguments:
      organization: {kind: account}
  fork_repository:
    risk: medium
    read_only: false
    aliases: [fork]
    arguments:
      organization: {kind: account}
  delete_repository:
    risk: high
    read_only: false
    aliases: [delete repo, remove repo]
  star_repository:
    risk: low
    read_only: false
    aliases: [star]
  unstar_repository:
    risk: low
    read_only: false
    aliases: [unstar, remove star]

  # Issues
  issue_read:
    risk: low
    read_only: true
    aliases: [show issue, summarize issue, issue comments, read ticket]
  list_issues:
    risk: low
    read_only: true
    aliases: [open issues, backlog, list bugs, list tickets]
  search_issues:
    risk: low
    read_only: true
    aliases: [find issue, find bug report, anyone reported]
  find_duplicate:
    risk: low
    read_only: true
    aliases: [similar issues, already reported, dupes]
  list_issue_types:
    risk: low
    read_only: true
    aliases: [issue types]
  list_issue_fields:
    risk: low
    read_only: true
    aliases: [custom fields]
  issue_dependency_read:
    risk: low
    read_only: true
    aliases: [blockers, what blocks]
  create_issue:
    risk: medium
    read_only: false
    aliases: [new issue, file issue, file bug, report bug, raise issue, open ticket, create ticket]
  issue_write:
    risk: medium
    read_only: false
    aliases: [new issue, file issue, file bug, edit issue, close issue, reopen issue, assign issue, label issue, track issue]
    arguments:
      assignees: {kind: recipient}
  add_issue_comment:
    risk: medium
    read_only: false
    aliases: [comment, reply, leave note, put note, answer issue, let know]
  add_issue_reaction:
    risk: low
    read_only: false
    aliases: [react, thumbs up, upvote]
  add_issue_comment_reaction:
    risk: low
    read_only: false
    aliases: [react comment, thumbs up comment]
  update_issue_state:
    risk: medium
    read_only: false
    aliases: [close, reopen, close ticket, close duplicate]
  update_issue_title:
    risk: medium
    read_only: false
    aliases: [rename issue, retitle issue]
  update_issue_body:
    risk: medium
    read_only: false
    aliases: [edit issue description, rewrite issue]
  update_issue_labels:
    risk: medium
    read_only: false
    aliases: [label, tag issue, triage]
  update_issue_assignees:
    risk: medium
    read_only: false
    aliases: [assign, reassign, unassign, give to, hand over]
    arguments:
      assignees: {kind: recipient}
  update_issue_milestone:
    risk: medium
    read_only: false
    aliases: [set milestone, move milestone, add milestone]
  update_issue_type:
    risk: medium
    read_only: false
    aliases: [set issue type, change type]
  set_issue_fields:
    risk: medium
    read_only: false
    aliases: [set priority, set field, set estimate]
  add_sub_issue:
    risk: medium
    read_only: false
    aliases: [add child issue, add subtask, nest issue]
  remove_sub_issue:
    risk: medium
    read_only: false
    aliases: [remove child issue, detach issue, remove subtask]
  reprioritize_sub_issue:
    risk: low
    read_only: false
    aliases: [reorder sub-issues, move sub-issue]
  sub_issue_write:
    risk: medium
    read_only: false
    aliases: [add sub-issue, remove sub-issue, reorder sub-issues]
    arguments:
      method:
        actions:
          add: add
          remove: remove
          reprioritize: move
  issue_dependency_write:
    risk: medium
    read_only: false
    aliases: [mark blocked, add blocker, remove blocker, unblock]
  assign_copilot_to_issue:
    risk: high
    read_only: false
    aliases: [give Copilot, hand Copilot, Copilot fix]
    arguments:
      custom_instructions: {kind: text}
  assign_copilot_to_issue_with_intent:
    risk: high
    read_only: false
    aliases: [give Copilot, hand Copilot, Copilot fix]
    arguments:
      custom_instructions: {kind: text}

  # Labels
  list_label:
    risk: low
    read_only: true
    aliases: [which labels]
  get_label:
    risk: low
    read_only: true
    aliases: [label color]
  label_write:
    risk: high
    read_only: false
    aliases: [new label, create label, rename label, recolor label, delete label]
    arguments:
      name: {kind: id}

  # Pull requests
  pull_request_read:
    risk: low
    read_only: true
    aliases: [show PR, PR diff, PR status, PR checks, review PR, summarize PR]
  list_pull_requests:
    risk: low
    read_only: true
    aliases: [open PRs, list PRs]
  search_pull_requests:
    risk: low
    read_only: true
    aliases: [find PR, my PRs, PRs waiting review]
  create_pull_request:
    risk: medium
    read_only: false
    aliases: [open PR, create PR, raise PR, new PR, open pull request]
    arguments:
      head: {kind: id}
      base: {kind: id}
      reviewers: {kind: recipient}
  update_pull_request:
    risk: medium
    read_only: false
    aliases: [edit PR, retarget PR, change base, close PR, reopen PR]
    arguments:
      base: {kind: id}
      reviewers: {kind: recipient}
  update_pull_request_title:
    risk: medium
    read_only: false
    aliases: [rename PR, retitle PR, change PR title]
  update_pull_request_body:
    risk: medium
    read_only: false
    aliases: [edit PR description, update PR description, write PR description]
  update_pull_request_state:
    risk: medium
    read_only: false
    aliases: [close, reopen, abandon PR]
  update_pull_request_draft_state:
    risk: low
    read_only: false
    aliases: [mark ready, convert draft, mark draft, undraft]
  update_pull_request_branch:
    risk: medium
    read_only: false
    aliases: [sync PR, update branch, bring up to date]
  merge_pull_request:
    risk: high
    read_only: false
    aliases: [merge, squash, land PR, ship PR]
    arguments:
      merge_method: {kind: none}

  # Reviews
  request_pull_request_reviewers:
    risk: low
    read_only: false
    aliases: [request review, ask review, get review, add reviewer]
    arguments:
      reviewers: {kind: recipient}
  request_copilot_review:
    risk: low
    read_only: false
    aliases: [Copilot review]
  create_pull_request_review:
    risk: high
    read_only: false
    aliases: [approve, request changes, review PR, leave review]
  pull_request_review_write:
    risk: high
    read_only: false
    aliases: [approve, request changes, review PR, submit review, resolve thread]
    arguments:
      method:
        actions:
          submit_pending: submit
          delete_pending: delete
          resolve_thread: resolve
          unresolve_thread: unresolve
  submit_pending_pull_request_review:
    risk: high
    read_only: false
    aliases: [submit review, finish review, send review]
  delete_pending_pull_request_review:
    risk: medium
    read_only: false
    aliases: [discard review, delete draft review]
  add_comment_to_pending_review:
    risk: low
    read_only: false
    aliases: [inline comment, line comment, review comment]
  add_pull_request_review_comment:
    risk: low
    read_only: false
    aliases: [inline comment, line comment, review comment]
  add_reply_to_pull_request_comment:
    risk: medium
    read_only: false
    aliases: [reply, answer reviewer, respond review]
  add_pull_request_review_comment_reaction:
    risk: low
    read_only: false
    aliases: [react review comment]
  resolve_review_thread:
    risk: medium
    read_only: false
    aliases: [resolve thread, resolve conversation, mark resolved]
  unresolve_review_thread:
    risk: low
    read_only: false
    aliases: [unresolve, reopen thread, reopen conversation]

  # Actions
  actions_list:
    risk: low
    read_only: true
    aliases: [CI runs, workflow runs, build status, list workflows, pipeline, red, green]
  actions_get:
    risk: low
    read_only: true
    aliases: [workflow run, download artifact, build details]
  get_job_logs:
    risk: low
    read_only: true
    aliases: [CI logs, build logs, why failed, CI failing]
  actions_run_trigger:
    risk: high
    read_only: false
    aliases: [run workflow, rerun, retry build, trigger deploy, kick off, cancel run, kill run, stop build]
    arguments:
      method:
        actions:
          run_workflow: run workflow
          rerun_workflow_run: rerun workflow
          rerun_failed_jobs: rerun failed jobs
          cancel_workflow_run: cancel workflow
          delete_workflow_run_logs: delete logs
      workflow_id: {kind: id}
      ref: {kind: id}

  # Security. A secret scanning alert holds the secret itself, so reading one
  # must be asked for, and never passes as a supporting step.
  list_secret_scanning_alerts:
    risk: medium
    read_only: true
    grounding: strict
    aliases: [leaked secrets, leaked credentials, exposed tokens]
  get_secret_scanning_alert:
    risk: medium
    read_only: true
    grounding: strict
    aliases: [leaked secret]
  list_code_scanning_alerts:
    risk: low
    read_only: true
    aliases: [CodeQL alerts, static analysis findings]
  get_code_scanning_alert:
    risk: low
    read_only: true
    aliases: [CodeQL alert]
  get_code_quality_finding:
    risk: low
    read_only: true
    aliases: [quality finding]
  list_dependabot_alerts:
    risk: low
    read_only: true
    aliases: [vulnerable dependencies, vulnerable packages]
  get_dependabot_alert:
    risk: low
    read_only: true
    aliases: [dependency alert]
  list_global_security_advisories:
    risk: low
    read_only: true
    aliases: [CVE, known vulnerabilities]
  get_global_security_advisory:
    risk: low
    read_only: true
    aliases: [GHSA]
  list_repository_security_advisories:
    risk: low
    read_only: true
    aliases: [repo advisories]
  list_org_repository_security_advisories:
    risk: low
    read_only: true
    aliases: [org advisories]

  # Discussions
  list_discussions:
    risk: low
    read_only: true
    aliases: [forum threads]
  list_discussion_categories:
    risk: low
    read_only: true
    aliases: [forum categories]
  get_discussion:
    risk: low
    read_only: true
    aliases: [read discussion]
  get_discussion_comments:
    risk: low
    read_only: true
    aliases: [discussion replies]
  discussion_comment_write:
    risk: medium
    read_only: false
    aliases: [reply discussion, answer discussion, comment discussion, mark answer]
    arguments:
      method:
        actions:
          mark_answer: mark
          unmark_answer: unmark

  # Projects
  projects_list:
    risk: low
    read_only: true
    aliases: [project board, kanban, roadmap]
  projects_get:
    risk: low
    read_only: true
    aliases: [project board, project card]
  projects_write:
    risk: medium
    read_only: false
    aliases: [add board, move card, remove board, project status update, new project]

  # Notifications
  list_notifications:
    risk: low
    read_only: true
    aliases: [inbox, my mentions, what did I miss]
  get_notification_details:
    risk: low
    read_only: true
    aliases: [open notification]
  dismiss_notification:
    risk: low
    read_only: false
    aliases: [clear notification, mark notification done]
  mark_all_notifications_read:
    risk: medium
    read_only: false
    aliases: [mark read, clear inbox, clear notifications]
  manage_notification_subscription:
    risk: low
    read_only: false
    aliases: [mute thread, unsubscribe thread, follow thread]
    arguments:
      action:
        actions:
          ignore: mute
          watch: watch
          delete: unwatch
  manage_repository_notification_subscription:
    risk: low
    read_only: false
    aliases: [watch repo, start watching, unwatch, mute repo, stop watching]
    arguments:
      action:
        actions:
          ignore: mute
          watch: watch
          delete: unwatch

  # Gists. Anyone with the link can read one, so writing a gist can leak code.
  list_gists:
    risk: low
    read_only: true
    aliases: [my snippets]
  get_gist:
    risk: low
    read_only: true
    aliases: [show gist]
  create_gist:
    risk: high
    read_only: false
    aliases: [new gist, make gist, save gist, share snippet]
    arguments:
      content: {kind: text}
  update_gist:
    risk: high
    read_only: false
    aliases: [edit gist]
    arguments:
      content: {kind: text}

  # People
  get_me:
    risk: low
    read_only: true
    aliases: [who am I, my profile, my username]
  get_teams:
    risk: low
    read_only: true
    aliases: [my teams]
  get_team_members:
    risk: low
    read_only: true
    aliases: [who team]
  search_users:
    risk: low
    read_only: true
    aliases: [find user, find person]
  search_orgs:
    risk: low
    read_only: true
    aliases: [find organization, find company]
  ui_get:
    risk: low
    read_only: true
