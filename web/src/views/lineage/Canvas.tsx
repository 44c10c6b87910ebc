import {
  Background,
  Controls,
  type Edge,
  Handle,
  MarkerType,
  type Node,
  type NodeProps,
  Position,
  ReactFlow,
} from "@xyflow/react";
import { FileInput, Trash2 } from "lucide-react";
import { createContext, type ReactNode, use, useMemo } from "react";
import { Link } from "wouter";

import type { Member } from "../../lake/catalog";
import type { Cell } from "../../lake/result";
import { tableAddress, useAddress } from "../../parts/address";
import { KindIcon } from "../../parts/layout";
import { type Arrow, type Box, boxesOf, type End, keyOf, trace } from "./graph";

type BoxNode = Node<{ box: Box; member: Member | undefined }>;

const Traced = createContext(new Set<string>());

// The library puts a handle's id in a selector, so it gets no name.
const handleOf = (box: Box | undefined, column: Cell) =>
  String(column === null ? -1 : box?.columns.indexOf(column));

function Handles({ id }: { id: string }): ReactNode {
  return (
    <>
      <Handle id={id} type="target" position={Position.Left} isConnectable={false} />
      <Handle id={id} type="source" position={Position.Right} isConnectable={false} />
    </>
  );
}

function BoxView({ data: { box, member } }: NodeProps<BoxNode>): ReactNode {
  const { parameters, table, go } = useAddress();
  const traced = use(Traced);
  const isCentre = member && member.schema === table?.schema && member.name === table.name;
  const Icon = box.kind === "dropped" ? Trash2 : FileInput;
  return (
    <div className={`box ${box.kind ?? ""} ${isCentre ? "centre" : ""}`}>
      <header title={box.name}>
        <Handles id={handleOf(box, null)} />
        {member ? <KindIcon kind={member.kind} /> : <Icon size={14} className="kind" />}
        <div>
          {member ? (
            <Link
              className="nodrag"
              href={tableAddress(member, { tab: "lineage", columns: parameters.columns })}
            >
              {member.name}
            </Link>
          ) : (
            <b>{box.name}</b>
          )}
          <small>
            {member?.schema ?? (box.kind === "dropped" ? "Dropped" : "Outside the lake")}
          </small>
        </div>
      </header>
      {box.columns.map((column) => {
        const isChosen = parameters.of === box.id && parameters.column === column;
        return (
          <button
            key={column}
            className={traced.has(keyOf({ box: box.id, column })) ? "nodrag traced" : "nodrag"}
            aria-pressed={isChosen}
            title={column}
            onClick={() =>
              go(isChosen ? { of: undefined, column: undefined } : { of: box.id, column }, {
                replace: true,
              })
            }
          >
            <Handles id={handleOf(box, column)} />
            <span>{column}</span>
          </button>
        );
      })}
    </div>
  );
}

const NODE_TYPES = { box: BoxView };

/** Boxes keep where they were dragged to, so give it a new key for new arrows. */
export function Canvas(props: {
  arrows: Arrow[];
  members: Map<string, Member>;
  chosen: End | undefined;
}): ReactNode {
  const { arrows, members, chosen } = props;
  const boxes = useMemo(() => boxesOf(arrows), [arrows]);
  const nodes = boxes.map((box, i): BoxNode => ({
    id: String(i),
    type: "box",
    position: { x: box.x, y: box.y },
    width: box.width,
    height: box.height,
    data: { box, member: box.kind ? undefined : members.get(box.name) },
  }));
  const places = new Map(boxes.map(({ id }, i) => [id, i]));
  const traced = chosen ? trace(arrows, chosen) : new Set<Arrow>();
  const edges = arrows.map((arrow, i): Edge => {
    const [from = 0, to = 0] = [places.get(arrow.from.box), places.get(arrow.to.box)];
    const isOfTables = arrow.from.column === null;
    return {
      id: String(i),
      source: String(from),
      target: String(to),
      sourceHandle: handleOf(boxes[from], arrow.from.column),
      targetHandle: handleOf(boxes[to], arrow.to.column),
      className: traced.has(arrow) ? "traced" : traced.size > 0 ? "faded" : "",
      ...(isOfTables && { label: arrow.operation, markerEnd: { type: MarkerType.ArrowClosed } }),
    };
  });
  return (
    <div className="canvas">
      <Traced value={new Set([...traced].flatMap(({ from, to }) => [keyOf(from), keyOf(to)]))}>
        <ReactFlow
          defaultNodes={nodes}
          edges={edges}
          nodeTypes={NODE_TYPES}
          nodesConnectable={false}
          edgesFocusable={false}
          deleteKeyCode={null}
          minZoom={0.1}
          fitView
          fitViewOptions={{ maxZoom: 1.1 }}
        >
          <Background />
          <Controls showInteractive={false} />
        </ReactFlow>
      </Traced>
    </div>
  );
}
