package io.tailrace.core;

/** A change to the row {@code {"id":<id>,"text":<text>}}. */
public record TestChange(Operation operation, Position position, String id, String text) implements ChangeEvent {

    public static TestChange update(long offset, String id, String text) {
        return new TestChange(Operation.UPDATE, new Position(offset, 0), id, text);
    }

    @Override
    public String origin() {
        return "public.books";
    }

    @Override
    public Row key() {
        return json -> {
            json.writeStartObject();
            json.writeStringField("id", id);
            json.writeEndObject();
        };
    }

    @Override
    public Row before() {
        return null;
    }

    @Override
    public Row after() {
        return json -> {
            json.writeStartObject();
            json.writeStringField("id", id);
            json.writeStringField("text", text);
            json.writeEndObject();
        };
    }

    @Override
    public long timeMillis() {
        return 1_700_000_000_000L;
    }
}
