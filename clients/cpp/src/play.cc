// Hands turns to ChooseMove, and its moves to the referee.
#include "play.h"

#include <google/protobuf/arena.h>
#include <grpcpp/grpcpp.h>

#include <chrono>
#include <cstdlib>
#include <ctime>
#include <iomanip>
#include <iostream>
#include <memory>
#include <stdexcept>
#include <string>

#include "referee.grpc.pb.h"
#include "trace.h"

namespace {

namespace pb = durak_protocol::v1;
using google::protobuf::Arena;
using Stream = grpc::ClientReaderWriter<pb::PlayRequest, pb::PlayResponse>;

constexpr int kRevision = 1;
constexpr char kRules[] = "podkidnoy";
constexpr int kTables = 1024;
// The clock gains time only when answers arrive, so a slow batch is answered in parts.
constexpr std::chrono::milliseconds kReplyEvery{20};
// This much memory holds a full batch and its reply.
constexpr size_t kArenaBytes = 4 << 20;
constexpr size_t kMostNoteBytes = 200;

std::string noted;

// The time is read after every turn, so this uses a cheap clock that is good to a few milliseconds.
std::chrono::nanoseconds Now() {
  timespec now;
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  return std::chrono::seconds(now.tv_sec) + std::chrono::nanoseconds(now.tv_nsec);
}

void Answer(const Turn& turn, pb::Answer& answer) {
  answer.set_turn_id(turn.id());
  noted.clear();
  try {
    const int index = ChooseMove(turn);
    if (index < 0 || index >= turn.legal_moves_size()) {
      throw std::out_of_range("ChooseMove returned " + std::to_string(index) + " for " +
                              std::to_string(turn.legal_moves_size()) + " legal moves");
    }
    answer.set_move_index(index);
    if (!noted.empty()) answer.set_note(noted);
  } catch (...) {
    answer.set_resign(ReportException());
  }
}

void ReportGameOver(const GameOver& over) {
  try {
    OnGameOver(over);
  } catch (...) {
    ReportException();
  }
}

// Returns false if the stream has ended.
bool AnswerBatch(const pb::Batch& batch, Stream& stream, Arena& arena) {
  auto& request = *Arena::CreateMessage<pb::PlayRequest>(&arena);
  pb::Reply& reply = *request.mutable_reply();
  auto due = Now() + kReplyEvery;
  // The Makefile leaves turns encoded, so that each is parsed into the same object.
  Turn& turn = *Arena::CreateMessage<Turn>(&arena);
  for (const std::string& bytes : batch.turns()) {
    if (!turn.ParseFromString(bytes)) {
      std::cerr << "The referee sent a malformed turn.\n";
      std::exit(1);
    }
    Answer(turn, *reply.add_answers());
    if (Now() >= due) {
      if (!stream.Write(request)) return false;
      reply.Clear();
      due = Now() + kReplyEvery;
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
  // Every batch is parsed into the same memory. Fresh memory would cost page faults each time.
  const std::unique_ptr<char[]> memory(new char[kArenaBytes]);
  for (;;) {
    Arena arena(memory.get(), kArenaBytes);
    auto* response = Arena::CreateMessage<pb::PlayResponse>(&arena);
    if (!stream->Read(response)) return stream->Finish();
    if (response->has_welcome() && response->welcome().rules() != kRules) {
      std::cerr << "The referee plays by the rules " << std::quoted(response->welcome().rules())
                << ", and this bot knows only " << std::quoted(kRules)
                << ". Use a referee that plays those, or start from a newer kit with: durak new\n";
      std::exit(1);
    }
    for (const GameOver& over : response->batch().games_over()) ReportGameOver(over);
    open = open && AnswerBatch(response->batch(), *stream, arena);
  }
}

}  // namespace

void Note(std::string_view text) { noted = Cut(text, kMostNoteBytes); }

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
