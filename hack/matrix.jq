# Turns the results of one run a kubelet into the table of docs/findings.md.

def row: "| " + join(" | ") + " |";
def subject: [.id, .suite, .scenario, .case];

# What a verdict other than a pass is put down to.
def causes:
  if .verdict == "known" then .defects[].id
  elif .verdict == "fail" or .verdict == "inconclusive" then .verdict
  else empty end;

# A defect is masked on a release where each case that shows it elsewhere has another cause.
def cell($cause; $subjects):
  [.checks[] | select(subject | IN($subjects[]))]
  | first(.[] | select(any(causes; . == $cause)).verdict)
    // if any(.verdict == "pass") then "pass" else "masked" end;

. as $runs
| [.[].checks[] | {id, cause: causes, subject: subject}] as $findings
| (["check", "defect"] + map(.environment.kubelet) | row),
  (["---", "---"] + map("---") | row),
  ($findings | group_by([.id, .cause])[] | . as $same
    | ["`\(.[0].id)`", .[0].cause] + ($runs | map(cell($same[0].cause; $same | map(.subject)))) | row),
  "",
  "The other \([.[].checks[] | select(.verdict == "pass").id] - ($findings | map(.id)) | unique | length) checks pass on every release."
