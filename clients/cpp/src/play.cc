// Hands turns to ChooseMove, and its moves to the referee.
#include "play.h"

#include <google/protobuf/arena.h>
#include <grpcpp/grpcpp.h>

#include <chrono>
#include <cstdlib>
#include <iostream>
#include <stdexcept>
#include <string>

#include "referee.grpc.pb.h"
#include "trace.h"

namespace {

namespace pb = durak_protocol::v1;
using Clock = std::chrono::steady_clock;
using Stream = grpc::ClientReaderWriter<pb::PlayRequest, pb::PlayResponse>;

constexpr int kRevision = 1;
// Enough to fill the messages. With more, the referee's games outgrow the processor's cache.
constexpr int kTables = 384;
// Time is added only for answers that have arrived, so a slow batch is answered in parts.
constexpr std::chrono::milliseconds kReplyEvery{20};

void Answer(const Turn& turn, pb::Answer& answer) {
  answer.set_turn_id(turn.id());
  try {
    const int index = ChooseMove(turn);
    if (index < 0 || index >= turn.legal_moves_size()) {
      throw std::out_of_range("ChooseMove returned " + std::to_string(index) + " for " +
                              std::to_string(turn.legal_moves_size()) + " legal moves");
    }
    answer.set_move_index(index);
  } catch (...) {
    answer.set_resign(ReportException());
  }
}

// Returns false if the stream has ended.
bool AnswerBatch(const pb::Batch& batch, Stream& stream) {
  pb::PlayRequest request;
  pb::Reply& reply = *request.mutable_reply();
  auto due = Clock::now() + kReplyEvery;
  for (const Turn& turn : batch.turns()) {
    Answer(turn, *reply.add_answers());
    if (Clock::now() >= due) {
      if (!stream.Write(request)) return false;
      reply.Clear();
      due = Clock::now() + kReplyEvery;
    }
  }
  return reply.answers().empty() || stream.Write(request);
}

grpc::Status Play(const std::string& target, const std::string& token) {
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);
  arguments.SetMaxReceiveMessageSize(-1);
  // Naming the scheme skips DNS, which a static binary cannot rely on.
  const std::string address = target.rfind("unix:", 0) == 0 ? target : "ipv4:" + target;
  const auto stub = pb::RefereeService::NewStub(
      grpc::CreateCustomChannel(address, grpc::InsecureChannelCredentials(), arguments));
  grpc::ClientContext context;
  const auto stream = stub->Play(&context);

  pb::PlayRequest request;
  request.mutable_hello()->set_seat_token(token);
  request.mutable_hello()->set_revision(kRevision);
  request.mutable_hello()->set_tables(kTables);
  bool open = stream->Write(request);
  for (;;) {
    google::protobuf::Arena arena;
    auto* response = google::protobuf::Arena::CreateMessage<pb::PlayResponse>(&arena);
    if (!stream->Read(response)) return stream->Finish();
    open = open && AnswerBatch(response->batch(), *stream);
  }
}

}  // namespace

int main() {
  const char* target = std::getenv("DURAK_REFEREE");
  const char* token = std::getenv("DURAK_SEAT_TOKEN");
  if (target == nullptr || *target == '\0' || token == nullptr || *token == '\0') {
    std::cerr << "DURAK_REFEREE and DURAK_SEAT_TOKEN must be set. "
                 "Start this bot with: durak match . random\n";
    return 2;
  }
  const grpc::Status status = Play(target, token);
  if (status.ok()) return 0;
  std::cerr << "The stream ended with gRPC status " << status.error_code() << ": "
            << status.error_message() << '\n';
  return 1;
}
