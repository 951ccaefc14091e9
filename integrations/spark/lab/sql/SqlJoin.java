import org.apache.spark.sql.SparkSession;

/** A join whose partitions adaptive execution merges, so that it fetches batches of blocks. */
public final class SqlJoin {
    private SqlJoin() {}

    public static long run(int mebibytes) {
        SparkSession sql = SparkSession.builder()
                .config("spark.sql.adaptive.enabled", true)
                .config("spark.sql.autoBroadcastJoinThreshold", -1)
                .getOrCreate();
        var query = sql.sql("""
                SELECT bit_xor(xxhash64(l.id, l.text, r.text))
                FROM (SELECT id, md5(string(id)) AS text FROM range(0, %1$d, 1, 4)) l
                JOIN (SELECT id * 3 AS id, md5(string(-id)) AS text FROM range(0, %1$d, 1, 4)) r ON l.id = r.id
                """.formatted(mebibytes * 10_000));
        long result = query.collectAsList().get(0).getLong(0);
        String plan = query.queryExecution().executedPlan().toString();
        if (!plan.contains("AQEShuffleRead coalesced")) {
            throw new IllegalStateException("no partitions were merged:\n" + plan);
        }
        return result;
    }
}
