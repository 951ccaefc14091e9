# shellcheck shell=bash
# Runs Maven's tests and judges the outcome. The caller is in the checkout.

problems=0

# run_maven ARGUMENT...: runs Maven, and sets $passed, $failed and $skipped from its modules' totals.
run_maven() {
  local log status=0
  log=$(mktemp)
  mvn -B -ntp -Dstyle.color=never --fail-at-end "$@" 2>&1 | tee "$log" || status=$?
  read -r passed failed skipped < <(
    awk -F '[:,] ' '/Tests run: [0-9]+, Failures: [0-9]+, Errors: [0-9]+, Skipped: [0-9]+$/ {
      run += $2; failed += $4 + $6; skipped += $8
    } END { print run - failed - skipped, failed + 0, skipped + 0 }' "$log"
  )
  if ((status != 0 && failed == 0)); then problems=$((problems + 1)); fi
  rm -f "$log"
}

# Prints the closing line. A skipped test, and a failed step other than a test, each count as a failure.
conclude() {
  if ((skipped)); then
    echo "Skipped tests count as failed:"
    grep -rA1 --include='TEST-*.xml' '<skipped' . | cut -c 1-400
  fi
  failed=$((failed + skipped + problems))
  echo "$passed passed, $failed failed"
  ((failed == 0 && passed > 0))
}
