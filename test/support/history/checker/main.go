// Reads a history of operations on keys as JSON, and prints the keys whose history is not linearizable.
package main

import (
	"encoding/json"
	"log"
	"os"
	"sort"
	"time"

	"github.com/anishathalye/porcupine"
)

type operation struct {
	Verb string
	Key  string
	// What a write stores or a read saw. Every write has its own, and "" is no object.
	Value string
	// For an update: the value of the version that it names.
	Expected string
	// HTTP's, or 0 if nobody can tell what happened.
	Status       int
	Call, Return int64
}

// What a key holds, and what it holds in the snapshot.
type state struct{ value, saved string }

// apply returns the status that an operation must get, and the state after it.
func apply(before state, op operation) (int, state) {
	written := state{op.Value, before.saved}
	switch {
	case op.Verb == "save":
		return 200, state{before.value, before.value}
	case op.Verb == "restore":
		return 200, state{before.saved, before.saved}
	case op.Verb == "create" && before.value == "":
		return 201, written
	case before.value == "":
		return 404, before
	case op.Verb == "create", op.Verb == "update" && op.Expected != before.value:
		return 409, before
	case op.Verb == "get":
		return 200, before
	default:
		return 200, written
	}
}

var model = porcupine.Model{
	Init: func() any { return state{} },
	Step: func(current, input, _ any) (bool, any) {
		op := input.(operation)
		status, after := apply(current.(state), op)
		isRight := status == op.Status && (op.Verb != "get" || op.Value == after.value)
		return isRight || op.Status == 0, after
	},
}

func main() {
	var history []operation
	if err := json.NewDecoder(os.Stdin).Decode(&history); err != nil {
		log.Fatal(err)
	}
	byKey := map[string][]porcupine.Operation{}
	for _, op := range history {
		// It may take effect at any later time. After all else, that is as good as never.
		if op.Status == 0 {
			op.Return = 1 << 62
		}
		byKey[op.Key] = append(byKey[op.Key], porcupine.Operation{Input: op, Call: op.Call, Return: op.Return})
	}
	problems := []string{}
	for key, operations := range byKey {
		switch porcupine.CheckOperationsTimeout(model, operations, 30*time.Second) {
		case porcupine.Illegal:
			problems = append(problems, "the history of "+key+" is not linearizable")
		case porcupine.Unknown:
			problems = append(problems, "the history of "+key+" could not be checked in time")
		}
	}
	sort.Strings(problems)
	if err := json.NewEncoder(os.Stdout).Encode(problems); err != nil {
		log.Fatal(err)
	}
}
