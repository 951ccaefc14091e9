import java.util.Iterator;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import java.util.zip.CRC32C;
import org.apache.spark.HashPartitioner;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaSparkContext;
import scala.Tuple2;

/** Jobs that shuffle a number of MiB of random bytes. Each returns a checksum of all that came out. */
final class Jobs {
    private static final int MAPS = 8;
    private static final int REDUCES = 16;
    private static final int SMALL = 1 << 10;
    private static final int LARGE = 64 << 10;

    private Jobs() {}

    static long group(JavaSparkContext spark, int mebibytes) {
        return records(spark, MAPS, mebibytes, SMALL)
                .mapToPair(record -> new Tuple2<>(record._1() % 1009, record._2()))
                .groupByKey(REDUCES)
                .map(group -> {
                    long sum = 0;
                    for (byte[] value : group._2()) {
                        sum += checksum(group._1(), value);
                    }
                    return sum * sum;
                })
                .reduce(Long::sum);
    }

    /** The checksum depends on the order, and not on where the sampled partitions end. */
    static long sort(JavaSparkContext spark, int mebibytes) {
        List<Long> sorted = records(spark, MAPS, mebibytes, SMALL)
                .mapToPair(record -> new Tuple2<>(Integer.reverse(record._1()), record._2()))
                .sortByKey(true, REDUCES)
                .map(record -> checksum(record._1(), record._2()))
                .collect();
        return sorted.stream().reduce(0L, (sum, next) -> 31 * sum + next);
    }

    /** Large records, which cost so little to handle that a slow link bounds the job. */
    static long bulk(JavaSparkContext spark, int mebibytes) {
        return sum(records(spark, MAPS, mebibytes, LARGE).partitionBy(new HashPartitioner(REDUCES)));
    }

    /** One block, which both executors read at once. */
    static long oneBlock(JavaSparkContext spark, int mebibytes) {
        JavaPairRDD<Integer, byte[]> block = records(spark, 1, mebibytes, LARGE).partitionBy(new HashPartitioner(1));
        // Without a partitioner, the union has a task for each side.
        JavaPairRDD<Integer, byte[]> plain = block.mapToPair(record -> record);
        return sum(plain.union(plain));
    }

    private static long sum(JavaPairRDD<Integer, byte[]> records) {
        return records.map(record -> checksum(record._1(), record._2())).reduce(Long::sum);
    }

    private static JavaPairRDD<Integer, byte[]> records(JavaSparkContext spark, int maps, int mebibytes, int size) {
        int each = (int) (((long) mebibytes << 20) / size / maps);
        return spark.parallelize(IntStream.range(0, maps).boxed().toList(), maps)
                .flatMapToPair(map -> generate(map * each, each, size));
    }

    private static Iterator<Tuple2<Integer, byte[]>> generate(int first, int count, int size) {
        // Records are overlapping ranges of one random text, which is too long for a compressor to notice.
        byte[] text = new byte[1 << 20];
        SplittableRandom random = new SplittableRandom(first);
        random.nextBytes(text);
        return IntStream.range(first, first + count)
                .mapToObj(key -> {
                    byte[] value = new byte[size];
                    System.arraycopy(text, random.nextInt(text.length - size), value, 0, size);
                    return new Tuple2<>(key, value);
                })
                .iterator();
    }

    private static long checksum(int key, byte[] value) {
        CRC32C crc = new CRC32C();
        crc.update(value);
        return crc.getValue() * (2L * key + 1);
    }
}
