export { Editor, type EditorOptions } from './editor';
export { EditorWindow } from './window';
export { eventually } from './eventually';
export { VSIX } from '../../../scripts/tools/vsix';
export { withEditor } from './suite';
