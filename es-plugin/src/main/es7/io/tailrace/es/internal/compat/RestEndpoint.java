package io.tailrace.es.internal.compat;

import org.elasticsearch.action.ActionListener;
import org.elasticsearch.action.ActionRequest;
import org.elasticsearch.action.ActionResponse;
import org.elasticsearch.action.ActionType;
import org.elasticsearch.action.admin.indices.settings.put.UpdateSettingsRequest;
import org.elasticsearch.action.support.master.AcknowledgedResponse;
import org.elasticsearch.client.node.NodeClient;
import org.elasticsearch.rest.BaseRestHandler;
import org.elasticsearch.rest.BytesRestResponse;
import org.elasticsearch.rest.RestChannel;
import org.elasticsearch.rest.RestRequest;
import org.elasticsearch.rest.RestStatus;

/** A REST handler that does not name the client or the response, whose classes differ between majors. */
public abstract class RestEndpoint extends BaseRestHandler {
    /** Reads the request's parameters, and returns the work to do. */
    protected abstract RestChannelConsumer prepare(RestRequest request, Caller caller);

    @Override
    protected final RestChannelConsumer prepareRequest(RestRequest request, NodeClient client) {
        return prepare(request, new Caller(client));
    }

    protected static void respond(RestChannel channel, String contentType, String body) {
        channel.sendResponse(new BytesRestResponse(RestStatus.OK, contentType, body));
    }

    /** Runs actions with the privileges of the request's user. */
    protected static final class Caller {
        private final NodeClient client;

        private Caller(NodeClient client) {
            this.client = client;
        }

        public <R extends ActionResponse> void execute(
                ActionType<R> action, ActionRequest request, ActionListener<R> listener) {
            client.execute(action, request, listener);
        }

        public void updateSettings(UpdateSettingsRequest request, ActionListener<AcknowledgedResponse> listener) {
            client.admin().indices().updateSettings(request, listener);
        }
    }
}
