import java.util.concurrent.FutureTask;
import javax.jms.Connection;
import javax.jms.Destination;
import javax.jms.MessageConsumer;
import javax.jms.MessageProducer;
import javax.jms.Session;
import org.apache.activemq.ActiveMQConnectionFactory;

/**
 * Sends numbers to a queue and a topic, and receives them. It answers each byte of its input with
 * "sent" once a hundred more are confirmed. After a "." it prints the count, then what the queue
 * and the topic gave.
 */
public final class Commuter {
    private Commuter() { }

    private static FutureTask<String> collect(MessageConsumer consumer) {
        FutureTask<String> task = new FutureTask<>(() -> {
            StringBuilder texts = new StringBuilder();
            for (String text; !(text = Fixture.text(Fixture.take(consumer))).equals("end");) {
                texts.append(text).append(' ');
            }
            return texts.toString();
        });
        new Thread(task).start();
        return task;
    }

    public static void main(String[] arguments) throws Exception {
        Connection connection = new ActiveMQConnectionFactory(arguments[0]).createConnection();
        try {
            connection.setClientID("commuter");
            connection.start();
            Session session = Fixture.session(connection);
            FutureTask<String> queued =
                collect(Fixture.session(connection).createConsumer(session.createQueue("q")));
            FutureTask<String> published = collect(
                Fixture.session(connection).createDurableSubscriber(session.createTopic("t"), "d"));
            Destination both = session.createQueue("queue://q,topic://t");
            MessageProducer producer = session.createProducer(both);
            int count = 0;
            for (int answerAt = 0, order = 0; order != '.';) {
                producer.send(session.createTextMessage(String.valueOf(count++)));
                if (count == answerAt) {
                    System.out.println("sent");
                }
                if (System.in.available() > 0) {
                    order = System.in.read();
                    answerAt = count + 100;
                }
            }
            producer.send(session.createTextMessage("end"));
            System.out.println(count + "\n" + queued.get() + "\n" + published.get());
        } finally {
            connection.close();
        }
    }
}
