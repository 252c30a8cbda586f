import java.util.concurrent.atomic.AtomicLong;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.functions.RichMapFunction;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;

/**
 * Counts rows by key until there are KEYS keys, and then rescales from three tasks to four as
 * Flink's manual says to. Prints the seconds to stop with a savepoint, and from there until a row
 * is counted again. Usage: FlinkRescale KEYS SAVEPOINT_DIR
 */
public class FlinkRescale {
    static final AtomicLong counted = new AtomicLong();

    public static void main(String[] args) throws Exception {
        long keys = Long.parseLong(args[0]);
        JobClient job = start(new Configuration(), keys, 3);
        while (counted.get() < keys) Thread.sleep(10);

        long began = System.nanoTime();
        String savepoint = job.stopWithSavepoint(false, "file://" + args[1], SavepointFormatType.NATIVE).get();
        long stopped = System.nanoTime();
        counted.set(0);
        Configuration restoring = new Configuration();
        restoring.setString("execution.state-recovery.path", savepoint);
        start(restoring, keys, 4);
        while (counted.get() == 0) Thread.sleep(10);
        System.out.printf("%.2f %.2f%n", (stopped - began) / 1e9, (System.nanoTime() - stopped) / 1e9);
        Runtime.getRuntime().halt(0);
    }

    static JobClient start(Configuration configuration, long keys, int tasks) throws Exception {
        configuration.setString("pipeline.max-parallelism", "256");
        configuration.setString("execution.checkpointing.dir", "file://" + System.getProperty("user.dir") + "/checkpoints");
        StreamExecutionEnvironment env = StreamExecutionEnvironment.createLocalEnvironment(tasks, configuration);
        env.fromSequence(0, Long.MAX_VALUE - 1).setParallelism(1)
            .map(n -> {
                // Once the state is full, 20,000 rows a second.
                if (n >= keys && n % 200 == 0) Thread.sleep(10);
                return n % keys;
            }).returns(Types.LONG).setParallelism(1)
            .keyBy(key -> key, Types.LONG)
            .map(new Count())
            .sinkTo(new DiscardingSink<>());
        return env.executeAsync();
    }

    static class Count extends RichMapFunction<Long, Long> {
        transient ValueState<Long> count;

        @Override
        public void open(OpenContext context) {
            count = getRuntimeContext().getState(new ValueStateDescriptor<>("count", Types.LONG));
        }

        @Override
        public Long map(Long key) throws Exception {
            Long before = count.value();
            count.update(before == null ? 1 : before + 1);
            return counted.incrementAndGet();
        }
    }
}
