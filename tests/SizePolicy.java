import java.util.Map;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.server.policy.CreateTopicPolicy;

/** Refuses a topic for records over 8 MiB, as hosted brokers do. */
public class SizePolicy implements CreateTopicPolicy {
    public void validate(RequestMetadata request) {
        if (Long.parseLong(request.configs().getOrDefault("max.message.bytes", "0")) > 8 << 20) {
            throw new PolicyViolationException("max.message.bytes must not be over 8388608.");
        }
    }

    public void configure(Map<String, ?> settings) {}

    public void close() {}
}
