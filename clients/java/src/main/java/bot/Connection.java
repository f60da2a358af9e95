package bot;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import durak.protocol.v1.Batch;
import durak.protocol.v1.Hello;
import durak.protocol.v1.PlayRequest;
import durak.protocol.v1.PlayResponse;
import durak.protocol.v1.RefereeServiceGrpc;
import durak.protocol.v1.Reply;
import io.grpc.ManagedChannel;
import io.grpc.Status;
import io.grpc.StatusException;
import io.grpc.netty.shaded.io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.shaded.io.netty.channel.ChannelOption;
import io.grpc.netty.shaded.io.netty.channel.EventLoopGroup;
import io.grpc.netty.shaded.io.netty.channel.MultiThreadIoEventLoopGroup;
import io.grpc.netty.shaded.io.netty.channel.nio.NioIoHandler;
import io.grpc.netty.shaded.io.netty.channel.socket.nio.NioDomainSocketChannel;
import io.grpc.netty.shaded.io.netty.channel.socket.nio.NioSocketChannel;
import io.grpc.netty.shaded.io.netty.util.concurrent.DefaultThreadFactory;
import io.grpc.stub.StreamObserver;
import java.net.UnixDomainSocketAddress;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;

/** The one stream to the referee. Its own thread moves the messages while the bot thinks. */
final class Connection implements AutoCloseable {
  private static final int REVISION = 1;
  private static final String RULES = "podkidnoy";
  private static final int TABLES = 1024;
  private static final String UNIX = "unix://";
  private static final Batch END = Batch.newBuilder().build();

  static {
    // Netty would look for a hardware address, and warn in a sandbox, which has none.
    System.setProperty("io.grpc.netty.shaded.io.netty.machineId", "02:00:00:00:00:01");
  }

  private final EventLoopGroup loop =
      new MultiThreadIoEventLoopGroup(
          1, new DefaultThreadFactory("referee", true), NioIoHandler.newFactory());
  private final BlockingQueue<Batch> batches = new LinkedBlockingQueue<>();
  private final ManagedChannel channel;
  private final StreamObserver<PlayRequest> requests;
  private volatile Status end;

  Connection(String target, String token) {
    channel =
        transport(target)
            .eventLoopGroup(loop)
            .usePlaintext()
            .proxyDetector(address -> null) // the referee is on this machine
            .disableRetry()
            .directExecutor()
            .build();
    requests = RefereeServiceGrpc.newStub(channel).play(new Inbox());
    var hello = Hello.newBuilder().setSeatToken(token).setRevision(REVISION).setTables(TABLES);
    requests.onNext(PlayRequest.newBuilder().setHello(hello).build());
  }

  // The JDK's own sockets need no native library. gRPC's default for "unix:" is Linux only.
  private static NettyChannelBuilder transport(String target) {
    if (!target.startsWith(UNIX)) {
      return NettyChannelBuilder.forTarget(target).channelType(NioSocketChannel.class);
    }
    var address = UnixDomainSocketAddress.of(target.substring(UNIX.length()));
    return NettyChannelBuilder.forAddress(address)
        .channelType(NioDomainSocketChannel.class, UnixDomainSocketAddress.class)
        .withOption(ChannelOption.SO_KEEPALIVE, null)
        .overrideAuthority("localhost");
  }

  /** Waits for a batch. Returns null when the match is over, and throws if the stream broke. */
  Batch next() throws InterruptedException, StatusException {
    Batch batch = batches.take();
    if (batch != END) {
      return batch;
    }
    if (!end.isOk()) {
      throw end.asException();
    }
    return null;
  }

  boolean ended() {
    return end != null;
  }

  void send(Reply reply) {
    requests.onNext(PlayRequest.newBuilder().setReply(reply).build());
  }

  @Override
  public void close() {
    channel.shutdownNow();
    try {
      channel.awaitTermination(200, MILLISECONDS);
    } catch (InterruptedException error) {
      Thread.currentThread().interrupt();
    }
    loop.shutdownGracefully(0, 0, MILLISECONDS).awaitUninterruptibly(200);
  }

  private final class Inbox implements StreamObserver<PlayResponse> {
    @Override
    public void onNext(PlayResponse response) {
      if (response.hasWelcome() && !response.getWelcome().getRules().equals(RULES)) {
        Main.fail(
            """
            The referee plays by the rules "%s", and this bot knows only "%s".
            Use a referee that plays those, or start from a newer kit with `durak new`."""
                .formatted(response.getWelcome().getRules(), RULES));
      }
      if (response.hasBatch()) {
        batches.add(response.getBatch());
      }
    }

    @Override
    public void onError(Throwable error) {
      finish(Status.fromThrowable(error));
    }

    @Override
    public void onCompleted() {
      finish(Status.OK);
    }

    private void finish(Status status) {
      end = status;
      batches.add(END);
    }
  }
}
