# The logic of .github, as targets that run on any Linux machine. Settings are environment
# variables, which recipes read as "$$NAME": never as $(NAME), which would paste them into a shell.
#
#   SUITES                        names, separated by spaces; default: all
#   KUBERNETES, KUBELET, KUEUE    the build under test: a version or a path
#   BASE_KUBELET, BASE_KUEUE      if either is set, compare with it instead of judging alone
#   PROFILE, STRICT               quick or full; "true" fails known defects
#   OUT                           the folder for reports
#   WORKDIR                       where relative paths start; default: here
#   RUNS, HISTORY, KEEP_NIGHTS    tonight's runs; the worktree of the history branch; its length

.PHONY: ci-judge ci-pinned-kubernetes ci-cache-key ci-hand-back ci-history ci-trend

CI_SHELL = set -euf; cd "$${WORKDIR:-.}";
CI_STARTLINE = "$(CURDIR)/bin/startline"
CI_HISTORY = "$${HISTORY:-_artifacts/history}"
CI_GIT = git -c user.name='startline nightly' -c user.email=nightly@startline.invalid

ci-judge: setup bin/startline
	@$(CI_SHELL) \
	set -- $${SUITES:-} $${OUT:+"--out=$$OUT"} $${PROFILE:+"--profile=$$PROFILE"} $${KUBERNETES:+"--kubernetes=$$KUBERNETES"}; \
	if [ "$${STRICT:-}" = true ]; then set -- "$$@" --strict; fi; \
	if [ -n "$${BASE_KUBELET:-}" ]; then set -- "$$@" --base "kubelet=$$BASE_KUBELET" --head "kubelet=$${KUBELET:?is needed with BASE_KUBELET}"; \
	else set -- "$$@" $${KUBELET:+"--kubelet=$$KUBELET"}; fi; \
	if [ -n "$${BASE_KUEUE:-}" ]; then set -- "$$@" --base "kueue=$$BASE_KUEUE" --head "kueue=$${KUEUE:?is needed with BASE_KUEUE}"; \
	else set -- "$$@" $${KUEUE:+"--kueue=$$KUEUE"}; fi; \
	if [ -n "$${BASE_KUBELET:-}$${BASE_KUEUE:-}" ]; then set -- compare "$$@"; else set -- run "$$@"; fi; \
	exec $(CI_STARTLINE) "$$@"

# Prints the default Kubernetes version at the commit REVISION.
ci-pinned-kubernetes:
	@git show "$${REVISION:-HEAD}:internal/components/components.go" | sed -n 's/.*KubernetesVersion *= "\(v[^"]*\)"/\1/p' | grep .

# Prints a key that changes with the components that ci-judge would build.
ci-cache-key:
	@{ cat internal/components/*.go internal/components/pinned.sum; \
	  printf '%s\n' "$${SUITES:-}" "$${KUBERNETES:-}" "$${KUBELET:-}" "$${KUEUE:-}" "$${BASE_KUBELET:-}" "$${BASE_KUEUE:-}"; } | sha256sum | cut -c-32

# Under sudo, gives what root wrote to the user who caches and uploads it.
ci-hand-back:
	@$(CI_SHELL) for dir in "$${OUT:-_artifacts}" "$${STARTLINE_CACHE:-}" "$(CURDIR)/bin" "$$(go env GOCACHE)" "$$(go env GOMODCACHE)"; do \
	  if [ -n "$${SUDO_UID:-}" ] && [ -d "$$dir" ]; then chown -R "$$SUDO_UID:$$SUDO_GID" -- "$$dir"; fi; \
	done

# Adds each result.json below RUNS to the branch "history" of origin, which it starts if need be.
# Nights past KEEP_NIGHTS leave the branch's tree, and stay in its commits.
ci-history:
	@set -eu; history=$(CI_HISTORY); night="$$history/$$(date -u +%Y-%m-%dT%H-%M-%SZ)"; \
	branch=$$(git ls-remote --heads origin refs/heads/history); \
	if [ -n "$$branch" ]; then git fetch -q origin refs/heads/history; start=FETCH_HEAD; \
	else start=$$($(CI_GIT) commit-tree -m 'Start the history' "$$(git mktree </dev/null)"); fi; \
	git worktree add -q --detach "$$history" "$$start"; \
	mkdir "$$night"; night=$$(realpath "$$night"); \
	(cd "$${RUNS:?names the folder of the runs}" && find . -name result.json -exec cp --parents -t "$$night" {} +); \
	[ -n "$$(ls "$$night")" ] || { echo "no run below $$RUNS has a result" >&2; exit 1; }; \
	cd "$$history"; git add .; \
	git ls-files | cut -d/ -f1 | uniq | head -n "-$${KEEP_NIGHTS:-180}" | xargs -r git rm -rq --; \
	$(CI_GIT) commit -qm "Record $${night##*/}"; \
	git push -q origin HEAD:refs/heads/history

# Writes the site into OUT, and fails only afterwards if there is a regression.
ci-trend: bin/startline
	@set -u; site="$${OUT:-_artifacts/site}"; status=0; \
	$(CI_STARTLINE) trend $(CI_HISTORY) --out "$$site" || status=$$?; \
	cp "$$site/trend.html" "$$site/index.html" && exit $$status
