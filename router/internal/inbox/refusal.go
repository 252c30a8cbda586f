package inbox

import (
	"fmt"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// Refuse returns the error of a request with a wrong command, whose number counts from 1.
func Refuse(number int, reason string) error {
	return status.Errorf(codes.InvalidArgument, "command %d: %s", number, reason)
}

// Refused returns what Refuse was given, or 0 for any other error.
func Refused(err error) (number int, reason string) {
	s := status.Convert(err)
	head, reason, _ := strings.Cut(s.Message(), ": ")
	if _, err := fmt.Sscanf(head, "command %d", &number); err != nil || s.Code() != codes.InvalidArgument {
		return 0, ""
	}
	return number, reason
}
