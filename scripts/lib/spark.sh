# shellcheck shell=bash disable=SC2034,SC2154,SC2016
# What the scripts that run Spark share. The caller sets $root, and has read jars.sh.

cluster=$root/integrations/spark/lab/cluster
plugin=(--conf spark.plugins=dev.weft.spark.WeftPlugin)
# The executors share a machine, so Weft would otherwise take shared memory.
on_one_link=("${plugin[@]}" --conf spark.weft.transports=tcp)
on_two_links=("${on_one_link[@]}" --conf spark.weft.interfaces=link2)

# An awk rule that puts the key=value pairs of a job's line into f.
read_figures='{ split("", f); for (i = 1; i <= NF; i++) { split($i, pair, "="); f[pair[1]] = pair[2] } }'

# Sets $jar to the plugin: the one that WEFT_SPARK_JAR names, or else one built from the checkout.
find_spark_jar() {
  jar=${WEFT_SPARK_JAR:-}
  [[ $jar ]] && return
  build_jars integrations/spark bench cli examples it-tests integrations/guice integrations/micrometer integrations/netty
  jar=$(echo "$jars"/weft-spark-*.jar)
}
