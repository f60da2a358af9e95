// Command bot connects to the Durak referee, and answers each turn with choose.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/encoding"
	"google.golang.org/grpc/mem"
	"google.golang.org/protobuf/proto"

	"bot/pb"
)

const (
	revision = 1
	rules    = "podkidnoy"
	tables   = 1024
	// The clock gains time only when answers arrive, so a slow batch is answered in parts.
	replyEvery = 20 * time.Millisecond
	// With this limit, a resignation at every table still fits in one message.
	maxReasonBytes = 1900
	maxNoteBytes   = 200
	// A fixed flow-control window holds the largest batch, and needs no bandwidth probes.
	windowBytes = 4 << 20
)

func main() {
	log.SetFlags(0)
	// With a heap this small, the collector would run for nearly every batch. The limit keeps a
	// bot with a large heap inside a ladder's 1,024 MB.
	debug.SetGCPercent(800)
	debug.SetMemoryLimit(700 << 20)
	target, token := os.Getenv("DURAK_REFEREE"), os.Getenv("DURAK_SEAT_TOKEN")
	if target == "" || token == "" {
		log.Fatal("DURAK_REFEREE and DURAK_SEAT_TOKEN must be set. " +
			"The referee starts a bot: try `durak match . greedy` in the bot's folder.")
	}
	if err := play(target, token); err != nil {
		log.Fatalf("referee at %s: %v", target, err)
	}
}

// play returns once the match is over and the bot has heard so, or as soon as the stream breaks.
func play(target, token string) error {
	conn, err := grpc.NewClient(target,
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithNoProxy(),
		grpc.WithStaticStreamWindowSize(windowBytes),
		grpc.WithStaticConnWindowSize(windowBytes),
	)
	if err != nil {
		return err
	}
	defer conn.Close()
	stream, err := pb.NewRefereeServiceClient(conn).Play(context.Background(),
		grpc.ForceCodecV2(codec{encoding.GetCodecV2("proto")}))
	if err != nil {
		return err
	}
	send := func(request *pb.PlayRequest) {
		// A failed Send ends the stream, and Recv then tells why.
		if err := stream.Send(request); err != nil && !errors.Is(err, io.EOF) {
			log.Print(err)
		}
	}
	hello := &pb.Hello{SeatToken: token, Revision: revision, Tables: tables}
	send(&pb.PlayRequest{Payload: &pb.PlayRequest_Hello{Hello: hello}})

	batches, done := make(chan *pb.Batch, tables), make(chan struct{})
	go func() {
		defer close(done)
		for batch := range batches {
			for _, over := range batch.GamesOver {
				reportGameOver(over)
			}
			answerAll(batch.Turns, send)
		}
	}()
	for {
		response, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			close(batches)
			<-done
			return nil
		}
		if err != nil {
			return err
		}
		if welcome := response.GetWelcome(); welcome != nil && welcome.Rules != rules {
			return fmt.Errorf("it plays by the rules %q, and this bot knows only %q. "+
				"Use a referee that plays those, or start from a newer kit with `durak new`",
				welcome.Rules, rules)
		}
		if batch := response.GetBatch(); batch != nil {
			batches <- batch
		}
	}
}

// codec reads with the parser that vtprotobuf generates, which is faster than the default one.
type codec struct{ encoding.CodecV2 }

func (codec) Unmarshal(data mem.BufferSlice, response any) error {
	buffer := data.MaterializeToBuffer(mem.DefaultBufferPool())
	defer buffer.Free()
	return response.(*pb.PlayResponse).UnmarshalVT(buffer.ReadOnlyData())
}

// reportGameOver tells the bot that a game is over. A panic is printed, and play goes on.
func reportGameOver(over *pb.GameOver) {
	defer func() {
		if cause := recover(); cause != nil {
			log.Printf("panic: %v\n\n%s", cause, debug.Stack())
		}
	}()
	onGameOver(over)
}

// answerAll answers one batch, in several replies if it is slow.
func answerAll(turns []*pb.Turn, send func(*pb.PlayRequest)) {
	reply, since := &pb.Reply{}, time.Now()
	for i, turn := range turns {
		reply.Answers = append(reply.Answers, answerOne(turn))
		if i == len(turns)-1 || time.Since(since) >= replyEvery {
			send(&pb.PlayRequest{Payload: &pb.PlayRequest_Reply{Reply: reply}})
			reply, since = &pb.Reply{}, time.Now()
		}
	}
}

var noted string

// note attaches a text to the move that choose returns, to be shown beside it in a replay.
func note(text string) {
	noted = strings.ToValidUTF8(text[:min(len(text), maxNoteBytes)], "")
}

// answerOne asks choose for a move. A panic or an illegal move resigns the game.
func answerOne(turn *pb.Turn) (answer *pb.Answer) {
	answer = &pb.Answer{TurnId: turn.Id}
	defer func() {
		if cause := recover(); cause != nil {
			reason := fmt.Sprintf("panic: %v\n\n%s", cause, debug.Stack())
			log.Print(reason)
			reason = strings.ToValidUTF8(reason[:min(len(reason), maxReasonBytes)], "")
			answer.Choice = &pb.Answer_Resign{Resign: reason}
		}
	}()
	legal := slices.Clone(turn.LegalMoves) // choose may reorder the turn's own list.
	noted = ""
	move := choose(turn)
	index := slices.Index(legal, move)
	if index < 0 {
		index = slices.IndexFunc(legal, func(m *pb.Move) bool { return proto.Equal(m, move) })
	}
	if index < 0 {
		panic(fmt.Sprintf("choose returned an illegal move: %v", move))
	}
	answer.Choice = &pb.Answer_MoveIndex{MoveIndex: uint32(index)}
	answer.Note = noted
	return answer
}
