package bot;

import static java.nio.charset.StandardCharsets.UTF_8;

import durak.protocol.v1.Answer;
import durak.protocol.v1.Batch;
import durak.protocol.v1.GameOver;
import durak.protocol.v1.Move;
import durak.protocol.v1.Reply;
import durak.protocol.v1.Turn;
import io.grpc.Status;
import io.grpc.StatusException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CodingErrorAction;

/** Hands turns to {@link Bot#choose}, and its moves to the referee. */
public final class Main {
  // The clock gains time only when answers arrive, so a slow batch is answered in parts.
  private static final long REPLY_EVERY_NANOS = 20_000_000;
  // With this limit, a resignation at every table still fits in one message.
  private static final int MOST_REASON_BYTES = 1900;
  private static final int MOST_NOTE_BYTES = 200;

  private static String noted = "";

  private Main() {}

  /** Plays until the match is over. */
  public static void main(String[] args) throws InterruptedException {
    String target = System.getenv().getOrDefault("DURAK_REFEREE", "").strip();
    String token = System.getenv().getOrDefault("DURAK_SEAT_TOKEN", "").strip();
    if (target.isEmpty() || token.isEmpty()) {
      fail(
          """
          This is a Durak bot, and DURAK_REFEREE and DURAK_SEAT_TOKEN are not both set.
          Let the arena start it:  durak match . greedy
          or run `durak referee`, which prints the two variables.""");
    }
    try (var connection = new Connection(target, token)) {
      for (Batch batch = connection.next(); batch != null; batch = connection.next()) {
        play(batch, connection);
      }
    } catch (StatusException error) {
      Status status = error.getStatus();
      fail(
          status.getCode() == Status.Code.UNAVAILABLE
              ? "No referee answers at " + target + ". Is it still running?"
              : "The referee ended the stream: " + error.getMessage());
    }
    System.exit(0); // also ends any threads that the bot started
  }

  /** Attaches a text to the move that choose returns, to be shown beside it in a replay. */
  static void note(String text) {
    noted = cut(text, MOST_NOTE_BYTES);
  }

  private static void play(Batch batch, Connection connection) {
    for (GameOver over : batch.getGamesOverList()) {
      try {
        Bot.onGameOver(over);
      } catch (Throwable error) { // print it, and play on
        report(error);
      }
    }
    var reply = Reply.newBuilder();
    long since = System.nanoTime();
    for (Turn turn : batch.getTurnsList()) {
      if (connection.ended()) {
        return;
      }
      reply.addAnswers(answer(turn));
      if (System.nanoTime() - since >= REPLY_EVERY_NANOS) {
        connection.send(reply.build());
        reply.clear();
        since = System.nanoTime();
      }
    }
    if (reply.getAnswersCount() > 0) {
      connection.send(reply.build());
    }
  }

  private static Answer answer(Turn turn) {
    var answer = Answer.newBuilder().setTurnId(turn.getId());
    noted = "";
    try {
      Move move = Bot.choose(turn);
      int index = turn.getLegalMovesList().indexOf(move);
      if (index < 0) {
        throw new IllegalArgumentException("choose returned an illegal move: " + move);
      }
      answer.setMoveIndex(index).setNote(noted);
    } catch (Throwable error) { // a stack overflow, too, costs only this game
      answer.setResign(report(error));
    }
    return answer.build();
  }

  /** Prints the stack trace, and returns its start. */
  private static String report(Throwable error) {
    var trace = new StringWriter();
    error.printStackTrace(new PrintWriter(trace));
    System.err.print(trace);
    return cut(trace.toString(), MOST_REASON_BYTES);
  }

  /** Returns the start of a text, cut between two characters. */
  private static String cut(String text, int mostBytes) {
    var bytes = ByteBuffer.allocate(mostBytes);
    UTF_8
        .newEncoder()
        .onMalformedInput(CodingErrorAction.REPLACE)
        .encode(CharBuffer.wrap(text), bytes, true);
    return UTF_8.decode(bytes.flip()).toString();
  }

  static void fail(String message) {
    System.err.println(message);
    System.exit(1);
  }
}
