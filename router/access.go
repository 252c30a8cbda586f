package router

import (
	"context"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"google.golang.org/grpc/codes"
	healthv1 "google.golang.org/grpc/health/grpc_health_v1"
	reflectionv1 "google.golang.org/grpc/reflection/grpc_reflection_v1"
	"google.golang.org/grpc/reflection/grpc_reflection_v1alpha"
	"google.golang.org/grpc/status"
	"google.golang.org/grpc/tap"

	"github.com/weirstream/weir/internal/secure"
	weirv1 "github.com/weirstream/weir/proto/weir/v1"
)

// reading has the gRPC methods that a read-only token may call. Any other needs the full one.
var reading = map[string]bool{
	weirv1.WeirService_Execute_FullMethodName:   true, // Its session refuses writes.
	weirv1.WeirService_Tail_FullMethodName:      true,
	weirv1.WeirService_GetMap_FullMethodName:    true,
	weirv1.WeirService_GetStatus_FullMethodName: true,
	weirv1.WeirService_GetPlan_FullMethodName:   true,
	weirv1.WeirService_ListRuns_FullMethodName:  true,
	weirv1.WeirService_AwaitRun_FullMethodName:  true,

	reflectionv1.ServerReflection_ServerReflectionInfo_FullMethodName:            true,
	grpc_reflection_v1alpha.ServerReflection_ServerReflectionInfo_FullMethodName: true,
}

// gate is where all three ports have tokens checked.
type gate struct {
	tokens  secure.Tokens
	refused *prometheus.CounterVec
}

func newGate(tokens secure.Tokens, r prometheus.Registerer) gate {
	g := gate{tokens, promauto.With(r).NewCounterVec(prometheus.CounterOpts{
		Name: "weir_refused_tokens_total", Help: "Calls and connections that came with no token, or a wrong one.",
	}, []string{"port"})}
	for _, port := range []string{"grpc", "http", "pg"} {
		g.refused.WithLabelValues(port)
	}
	return g
}

func (g gate) role(port, token string) (secure.Role, error) {
	role, err := g.tokens.Role(token)
	if err != nil {
		g.refused.WithLabelValues(port).Inc()
	}
	return role, err
}

// admit checks a gRPC call by its headers, so a stranger's message is never read.
func (g gate) admit(ctx context.Context, call *tap.Info) (context.Context, error) {
	if call.FullMethodName == healthv1.Health_Check_FullMethodName {
		return ctx, nil
	}
	role, err := g.role("grpc", secure.Bearer(strings.Join(call.Header["authorization"], " ")))
	if err != nil {
		return ctx, status.Error(codes.Unauthenticated, err.Error())
	} else if role != secure.Writer && !reading[call.FullMethodName] && !strings.HasPrefix(call.FullMethodName, "/grpc.health.") {
		return ctx, status.Errorf(codes.PermissionDenied, "%v, and this call needs the full one", secure.ErrReadOnly)
	}
	return secure.With(ctx, role), nil
}
